// Every flag and its help. CLI11 is slow to compile, so no other file includes it.
#include "apps/barehca/command_line.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "apps/barehca/bench.hpp"
#include "apps/barehca/info.hpp"
#include "apps/barehca/list.hpp"
#include "apps/barehca/output.hpp"
#include "apps/barehca/quantity.hpp"
#include "apps/barehca/run.hpp"
#include "lib/base/fail.hpp"

namespace barehca::cli {
namespace {

constexpr u64 max_timeout_seconds = 24 * 60 * 60;
constexpr u64 max_port = 254;

/// An option whose text goes through `take`. What that throws is reported as bad usage of the option.
template <class Take>
CLI::Option* add_parsed(CLI::App& app, const std::string& name, const std::string& type,
                        const std::string& help, Take take) {
  const auto parse = [name, take](const std::string& text) {
    try {
      take(text);
    } catch (const Error& error) {
      throw CLI::ValidationError{name, error.what()};
    }
  };
  return app.add_option_function<std::string>(name, parse, help)->type_name(type);
}

void add_json(CLI::App& app, bool& json) { app.add_flag("--json", json, "Print JSON instead of text"); }

void add_device_options(CLI::App& app, DeviceChoice& choice) {
  app.add_option("-d,--device", choice.name, "A PCI address, or model:PROFILE (default: the first card)")
      ->type_name("DEVICE");
  app.add_flag("--trace", choice.trace, "Show every firmware command on standard error");
  app.add_flag_callback(
      "--no-subnet-manager", [&choice] { choice.subnet_manager = false; },
      "Leave the port to another subnet manager");
  app.add_option("--capture", choice.capture, "Record a model's cable in a file that Wireshark opens")
      ->type_name("FILE");
}

void add_list(CLI::App& app, ListOptions& options) {
  CLI::App& list = *app.add_subcommand("list", "List this machine's adapters and the card models");
  add_json(list, options.json);
  list.footer("Example:\n  barehca list");
  list.callback([&options] { run_list(options); });
}

void add_info(CLI::App& app, InfoOptions& options) {
  CLI::App& info = *app.add_subcommand("info", "Bring a card up, and show its ports, memory and limits");
  add_device_options(info, options.device);
  add_json(info, options.json);
  info.footer("Examples:\n  barehca info -d 03:00.0\n  barehca info -d model:sinai --json");
  info.callback([&options] { run_info(options); });
}

/// Returns the options that a server leaves to its client.
std::vector<CLI::Option*> add_workload_options(CLI::App& app, BenchOptions& options) {
  using Text = const std::string&;
  bench::Workload& workload = options.workload;
  return {
      add_parsed(app, "operation", "", "write, read, send or atomic (fetch-and-add)",
                 [&](Text text) { workload.operation = parse_name(text, bench::operation_names); }),
      add_parsed(app, "--iters", "N", "Messages of each size (default: 10000, fewer if they are large)",
                 [&](Text text) { options.iterations = parse_count(text, bench::max_iterations); }),
      app.add_flag("--sweep", options.sweep, "Measure every power of two up to --size (default: 8M)"),
      app.add_flag("--latency", workload.latency, "Time round trips, one message at a time"),
      app.add_flag("--verify", workload.verify, "Check every byte of every message"),
      add_parsed(app, "--transport", "NAME", "rc (default), uc or ud",
                 [&](Text text) { workload.transport = parse_name(text, bench::transport_names); }),
      add_parsed(app, "--qps", "N", "Spread the messages over this many queue pairs (default: 1)",
                 [&](Text text) { workload.qps = static_cast<u32>(parse_count(text, bench::max_qps)); }),
  };
}

void check_roles(const CLI::App& bench, const std::vector<CLI::Option*>& workload_options) {
  if (bench.count("--peer") + bench.count("--connect") + bench.count("--listen") > 1) {
    throw CLI::ValidationError{"choose one of --peer, --connect and --listen"};
  }
  const bool serves = bench.count("--listen") != 0;
  if (!serves && bench.count("operation") == 0) {
    throw CLI::ValidationError{"bench needs an operation: write, read, send or atomic"};
  }
  for (const CLI::Option* option : workload_options) {
    if (serves && option->count() != 0) {
      throw CLI::ValidationError{option->get_name(),
                                 "the client chooses this, so leave it out with --listen"};
    }
  }
}

void add_bench(CLI::App& app, BenchOptions& options) {
  using Text = const std::string&;
  CLI::App& bench = *app.add_subcommand("bench", "Measure bandwidth, message rate or latency");
  add_device_options(bench, options.device);
  add_parsed(bench, "--port", "N", "The card's port (default: 1)",
             [&](Text text) { options.port = static_cast<u8>(parse_count(text, max_port)); });
  bench.add_option("--peer", options.peer, "A second card here (default: loop back in one port)")
      ->type_name("DEVICE");
  add_parsed(bench, "--connect", "HOST:PORT", "Use the card of a host that runs --listen",
             [&](Text text) { options.connect = bench::TcpAddress::parse(text); });
  add_parsed(bench, "--listen", "HOST:PORT", "Serve one client, for messages up to --size (default: 16M)",
             [&](Text text) { options.listen = bench::TcpAddress::parse(text); });
  add_parsed(bench, "--size", "BYTES", "Of a message, such as 64, 4K or 8M (default: 64K; 8 with --latency)",
             [&](Text text) { options.size = static_cast<u32>(parse_bytes(text, bench::max_size)); });
  const std::vector<CLI::Option*> workload_options = add_workload_options(bench, options);
  add_parsed(
      bench, "--timeout", "SECONDS", "Give up after this long without progress (default: 60)",
      [&](Text text) { options.timeout = std::chrono::seconds{parse_count(text, max_timeout_seconds)}; });
  bench.add_flag_callback(
      "--no-eal", [&options] { options.eal = false; }, "Use the library's own pages, and not DPDK's EAL");
  add_json(bench, options.json);

  bench.footer(
      "Arguments after -- go to DPDK's EAL.\n\n"
      "Examples:\n"
      "  barehca bench write -d model:sinai --verify\n"
      "  barehca bench read -d 03:00.0 --peer 04:00.0 --sweep --json -- -l 2\n"
      "  barehca bench --listen host-a:18515                    (on host-a)\n"
      "  barehca bench send --latency --connect host-a:18515    (on another host)");
  bench.callback([&bench, &options, workload_options] {
    check_roles(bench, workload_options);
    run_bench(options);
  });
}

void add_run(CLI::App& app, RunOptions& options) {
  using Text = const std::string&;
  CLI::App& run = *app.add_subcommand("run", "Run a program on a card, or on a private fabric of models");
  CLI::Option* device = run.add_option("-d,--device", options.device, "A PCI address")->type_name("DEVICE");
  CLI::Option* model = add_parsed(run, "--model", "PROFILE", "Give each process a model card, on one switch",
                                  [&](Text text) { options.model = parse_model(text); });
  device->excludes(model);
  run.add_option("--capture", options.capture, "Record the fabric's packets in a file that Wireshark opens")
      ->type_name("FILE")
      ->needs(model);
  add_parsed(run, "--loss", "P", "Lose this share of the data packets, such as 0.05 or 5%", [&](Text text) {
    options.loss = parse_probability(text);
  })->needs(model);
  add_parsed(run, "--seed", "N", "Choose which packets are lost (default: 1)", [&](Text text) {
    options.seed = parse_seed(text);
  })->needs(model);
  run.allow_extras();  // to say where the command belongs
  run.footer(
      "The command follows --, and its exit status is passed on.\n\n"
      "Examples:\n"
      "  barehca run -d 03:00.0 -- ibv_devinfo\n"
      "  barehca run --model sinai -- sh -c 'ib_write_bw & sleep 1; ib_write_bw localhost'");
  run.callback([&run, &options, device, model] {
    const std::vector<std::string> extras = run.remaining();
    if (!extras.empty() && extras.front().starts_with('-')) throw CLI::ExtrasError{extras};
    if (!extras.empty() || options.command.empty()) throw CLI::ValidationError{"put the command after --"};
    if (device->count() + model->count() == 0) throw CLI::ValidationError{"run needs -d or --model"};
    run_command(options);
  });
}

/// Removes "--" and what follows it, and returns the latter.
std::vector<std::string> take_trailing_arguments(std::vector<std::string>& arguments) {
  const auto divider = std::find(arguments.begin(), arguments.end(), "--");
  if (divider == arguments.end()) return {};
  std::vector<std::string> taken{divider + 1, arguments.end()};
  arguments.erase(divider, arguments.end());
  return taken;
}

}  // namespace

void run_command_line(std::vector<std::string> arguments) {
  CLI::App app{"Inspect and measure InfiniBand adapters, with no kernel RDMA stack.", "barehca"};
  app.ignore_case();
  app.require_subcommand(0, 1);
  app.set_version_flag("--version", fmt::format("barehca {}", version()));

  ListOptions list;
  InfoOptions info;
  const std::vector<std::string> trailing = take_trailing_arguments(arguments);
  BenchOptions bench{.eal_arguments = trailing};
  RunOptions run{.command = trailing};
  add_list(app, list);
  add_info(app, info);
  add_bench(app, bench);
  add_run(app, run);
  app.footer("Example, which needs no card:\n  barehca bench write -d model:sinai --verify");
  app.parse_complete_callback([&] {
    if (app.get_subcommands().empty()) throw CLI::ValidationError{"name a command: list, info, bench or run"};
    if (!trailing.empty() && !app.got_subcommand("bench") && !app.got_subcommand("run")) {
      throw CLI::ValidationError{"only bench and run take arguments after --"};
    }
  });

  std::reverse(arguments.begin(), arguments.end());  // CLI11 takes them from the back
  try {
    app.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    print(app.help());
  } catch (const CLI::CallForVersion& request) {
    print(fmt::format("{}\n", request.what()));
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    const std::string command = chosen.empty() ? "" : chosen.front()->get_name() + " ";
    throw UsageError{fmt::format("{}; see barehca {}--help", error.what(), command)};
  }
}

}  // namespace barehca::cli
