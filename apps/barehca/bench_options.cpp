#include "apps/barehca/bench.hpp"
#include "apps/barehca/commands.hpp"
#include "apps/barehca/quantity.hpp"

namespace barehca::cli {
namespace {

/// Returns the options that a server leaves to its client. The operation is the first.
std::vector<const Option*> add_workload_options(Command& command, BenchOptions& options) {
  bench::Workload& workload = options.workload;
  Option& operation =
      command.positional("operation", "write, read, send or atomic (fetch-and-add)",
                         [&](Text text) { workload.operation = parse_name(text, bench::operation_names); });
  operation.choices.assign(bench::operation_names.names.begin(), bench::operation_names.names.end());
  Option& transport = command.option("--transport", "NAME", "rc (default), uc or ud", [&](Text text) {
    workload.transport = parse_name(text, bench::transport_names);
  });
  transport.choices.assign(bench::transport_names.names.begin(), bench::transport_names.names.end());
  return {
      &operation,
      &transport,
      &command.option("--iters", "N", "Messages of each size (default: 10000, fewer if they are large)",
                      [&](Text text) { options.iterations = parse_count(text, bench::max_iterations); }),
      &command.flag("--sweep", "Measure every power of two up to --size (default: 8M)", options.sweep),
      &command.flag("--latency", "Time round trips, one message at a time", workload.latency),
      &command.flag("--verify", "Check every byte of every message", workload.verify),
      &command.option("--qps", "N", "Spread the messages over this many queue pairs (default: 1)",
                      [&](Text text) { workload.qps = static_cast<u32>(parse_count(text, bench::max_qps)); }),
  };
}

void check_roles(const BenchOptions& options, const std::vector<const Option*>& workload_options) {
  const bool serves = options.listen.has_value();
  if (options.peer.has_value() + options.connect.has_value() + serves > 1) {
    throw UsageError{"choose one of --peer, --connect and --listen"};
  }
  if (!serves && !workload_options.front()->given) {
    throw UsageError{"bench needs an operation: write, read, send or atomic"};
  }
  for (const Option* option : workload_options) {
    if (serves && option->given) {
      throw UsageError{option->names.back() + ": the client chooses this, so leave it out with --listen"};
    }
  }
}

}  // namespace

void declare_bench(Command& program) {
  Command& command = program.add_command("bench", "Measure bandwidth, message rate or latency");
  auto& options = command.keep<BenchOptions>();
  add_device_options(command, options.device);
  command.option("--port", "N", "The card's port (default: 1)",
                 [&](Text text) { options.port = parse_port(text); });
  command.option("--peer", "DEVICE", "A second card here (default: loop back in one port)",
                 [&](Text text) { options.peer = text; });
  command.option("--connect", "HOST:PORT", "Use the card of a host that runs --listen",
                 [&](Text text) { options.connect = bench::TcpAddress::parse(text); });
  command.option("--listen", "HOST:PORT", "Serve one client, for messages up to --size (default: 16M)",
                 [&](Text text) { options.listen = bench::TcpAddress::parse(text); });
  command.option("--size", "BYTES", "Of a message, such as 64, 4K or 8M (default: 64K; 8 with --latency)",
                 [&](Text text) { options.size = static_cast<u32>(parse_bytes(text, bench::max_size)); });
  const std::vector<const Option*> workload_options = add_workload_options(command, options);
  command.option("--timeout", "SECONDS", "Give up after this long without progress (default: 60)",
                 [&](Text text) { options.timeout = parse_seconds(text); });
  command.flag("--no-eal", "Use the library's own pages, and not DPDK's EAL", options.eal, false);
  command.json_flag(options.json);

  command.trailing = &options.eal_arguments;
  command.note = "Arguments after -- go to DPDK's EAL.";
  command.examples = {"barehca bench write -d model:sinai --verify",
                      "barehca bench read -d 03:00.0 --peer 04:00.0 --sweep --json -- -l 2",
                      "barehca bench --listen host-a:18515                    # on host-a",
                      "barehca bench send --latency --connect host-a:18515    # on another host"};
  command.run = [&options, workload_options] {
    check_roles(options, workload_options);
    run_bench(options);
  };
}

}  // namespace barehca::cli
