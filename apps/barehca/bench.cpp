// Turns the command line into cards, memory and a list of sizes. The folder bench/ does the measuring.
#include "apps/barehca/bench.hpp"

#include <algorithm>

#include "apps/barehca/bench/measure.hpp"
#include "apps/barehca/bench/memory.hpp"
#include "apps/barehca/bench/protocol.hpp"
#include "apps/barehca/bench/report.hpp"
#include "apps/barehca/output.hpp"
#include "lib/base/fail.hpp"
#include "lib/base/text.hpp"

namespace barehca::cli {
namespace {

using namespace bench;

constexpr u32 default_size = 64 * kibibyte;
constexpr u32 default_latency_size = 8;
constexpr u32 default_sweep_size = 8 * mebibyte;

bool has_model_option(std::string_view device, std::string_view key) {
  const auto options = split(device, ',');
  return std::any_of(options.begin() + 1, options.end(),
                     [&](std::string_view option) { return normalized(split(option, '=').front()) == key; });
}

void check_options(const BenchOptions& options) {
  check_workload(options.workload);
  const auto refuse = [](std::string_view why) { fail(std::errc::invalid_argument, "{}", why); };
  if (options.workload.latency && options.iterations > max_latency_iterations) {
    refuse(
        fmt::format("--latency keeps every sample, and at most {}; lower --iters", max_latency_iterations));
  }
  if (options.workload.operation == Verb::atomic &&
      (options.sweep || options.size.value_or(atomic_size) != atomic_size)) {
    refuse("an atomic is always 8 bytes; leave out --size and --sweep");
  }
  if (!options.eal && !options.eal_arguments.empty())
    refuse("--no-eal takes no EAL options; drop one or the other");
  if (options.peer && names_model(*options.peer) != names_model(options.device.name)) {
    refuse("no cable joins a model to a real card; give -d and --peer both as models, or both as cards");
  }
  if (has_model_option(options.device.name, "stepped") ||
      has_model_option(options.peer.value_or(""), "stepped")) {
    refuse("a stepped model has no real time to measure; leave out 'stepped'");
  }
}

u32 largest_size(const BenchOptions& options, const Requester& requester) {
  if (options.size) return *options.size;
  if (options.workload.operation == Verb::atomic) return atomic_size;
  if (options.sweep) return std::min(default_sweep_size, requester.largest_message());
  return std::min(options.workload.latency ? default_latency_size : default_size,
                  requester.largest_message());
}

std::vector<u32> sizes_up_to(u32 largest, bool sweep) {
  std::vector<u32> sizes;
  for (u32 size = 1; sweep && size < largest; size *= 2) sizes.push_back(size);
  sizes.push_back(largest);
  return sizes;
}

u64 default_iterations(u32 size) {
  constexpr u64 fewest = 4, most = 10'000, total_bytes = 256 * mebibyte;
  return std::clamp(total_bytes / size, fewest, most);
}

/// The one or two cards of this process, each with an active port.
class Cards {
 public:
  explicit Cards(const BenchOptions& options) {
    DeviceChoice near = options.device;
    DeviceChoice far{
        .name = options.peer.value_or(""), .trace = near.trace, .subnet_manager = near.subnet_manager};
    const bool is_plugged_in = has_model_option(near.name, "cable") ||
                               has_model_option(near.name, "switch") || has_model_option(near.name, "fabric");
    if (options.peer && names_model(near.name) && !is_plugged_in) {
      for (DeviceChoice* choice : {&near, &far}) choice->name += ",cable=bench";
    }
    devices_.push_back(open_device(near));
    if (options.peer) devices_.push_back(open_device(far));
    for (const Device& device : devices_)
      wait_for_any(std::array{device.port(options.port)}, options.timeout);
  }

  Device& near() { return devices_.front(); }
  Device& far() { return devices_.back(); }

  /// Shuts the cards down, and throws if a model saw the driver do what a real card forbids.
  void close() {
    std::vector<std::shared_ptr<Model>> models;
    for (const Device& device : devices_) {
      if (device.model()) models.push_back(device.model());
    }
    devices_.clear();
    for (const auto& model : models) {
      if (const auto broken = model->broken_rules(); !broken.empty()) {
        fail(std::errc::protocol_error, "the driver broke a rule of the card: {}; please report this",
             broken.front());
      }
    }
  }

 private:
  std::vector<Device> devices_;
};

Station station_on(Device& device, Memory& memory, const BenchOptions& options) {
  return {device, options.port, memory.take_buffer(device.info().numa_node), options.timeout};
}

Report report_of_run(const Device& device, const Workload& workload, const Welcome& peer) {
  return {.device = device.info().name,
          .peer = peer.device,
          .model = device.info().model || peer.model,
          .memory = device.usage().memory_source,
          .workload = workload};
}

Report run_requester(const BenchOptions& options, Cards& cards, Memory& memory) {
  std::unique_ptr<Peer> peer;
  if (options.connect) {
    peer = make_remote_peer(Connection::connect(*options.connect, options.timeout));
  } else {
    peer = std::make_unique<Responder>(station_on(cards.far(), memory, options));
  }
  Requester requester{station_on(cards.near(), memory, options), options.workload, *peer};
  const u32 largest = largest_size(options, requester);
  requester.check_size(largest);

  Report report = report_of_run(cards.near(), options.workload, requester.welcome());
  report.loopback = !options.peer && !options.connect;
  if (!options.json) print(heading(report));
  for (const u32 size : sizes_up_to(largest, options.sweep)) {
    report.results.push_back(measure(requester, size, options.iterations.value_or(default_iterations(size))));
    report.verdict += report.results.back().verdict;
    if (!options.json) print(table_row(report.results.back()));
  }
  peer->finish();
  return report;
}

Report run_server(const BenchOptions& options, Listener& listener, Cards& cards, Memory& memory) {
  Responder responder{station_on(cards.near(), memory, options)};
  Connection connection = listener.accept(options.timeout);
  const Served served = serve(connection, responder);

  Report report =
      report_of_run(cards.near(), served.workload, {.device = served.device, .model = served.model});
  report.verdict = served.verdict;
  if (!options.json) print(title(report));
  return report;
}

}  // namespace

void run_bench(const BenchOptions& options) {
  check_options(options);
  // Before the wait for an active port: back to back, the link comes up only once the client has started.
  std::optional<Listener> listener;
  if (options.listen) {
    tell(fmt::format("waiting for a client on {}", listener.emplace(*options.listen).address().text()));
  }
  const u32 buffers = options.connect || options.listen ? 1 : 2;
  // Declared first: the cards lose their access to the memory before it is freed.
  Memory memory{buffer_bytes(options.size.value_or(default_sweep_size)), buffers,
                options.eal ? std::optional{options.eal_arguments} : std::nullopt};
  Cards cards{options};
  const Report report =
      listener ? run_server(options, *listener, cards, memory) : run_requester(options, cards, memory);
  cards.close();

  if (options.json) {
    print_json_report(report);
  } else {
    print(conclusion(report));
  }
  if (report.verdict.errors != 0) {
    fail(std::errc::bad_message, "{} of the messages arrived wrong; the first: {}", report.verdict.errors,
         report.verdict.first_error);
  }
}

}  // namespace barehca::cli
