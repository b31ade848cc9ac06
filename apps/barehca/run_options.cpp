#include "apps/barehca/commands.hpp"
#include "apps/barehca/run.hpp"

namespace barehca::cli {

void declare_run(Command& program) {
  Command& run = program.add_command("run", "Run a program on a card, or on a private fabric of models");
  auto& options = run.keep<RunOptions>();
  Option& device = run.option("-d,--device", "DEVICE", "A PCI address", options.device);
  const Option& model = run.option("--model", "PROFILE", "Give each process a model card, on one switch",
                                   [&](Text text) { options.model = parse_model(text); });
  device.excludes = &model;
  run.option("--ip", "ADDRESS/PREFIX", "Give the card this IPv4 address, such as 10.0.0.1/24",
             [&](Text text) { options.ip = IpInterface::parse(text); });
  Option& capture = run.option("--capture", "FILE",
                               "Record the fabric's packets in a file that Wireshark opens", options.capture);
  Option& loss = run.option("--loss", "P", "Lose this share of the data packets, such as 0.05 or 5%",
                            [&](Text text) { options.loss = parse_probability(text); });
  Option& seed = run.option("--seed", "N", "Choose which packets are lost (default: 1)",
                            [&](Text text) { options.seed = parse_seed(text); });
  capture.needs = loss.needs = seed.needs = &model;

  run.trailing = &options.command;
  run.stray_word_advice = "put the command after --";
  run.note = "The command follows --, and its exit status is passed on.";
  run.examples = {"barehca run -d 03:00.0 -- ibv_devinfo",
                  "barehca run -d 03:00.0 --ip 10.0.0.1/24 -- rping -c -a 10.0.0.2",
                  "barehca run --model sinai -- sh -c 'ib_write_bw & sleep 1; ib_write_bw localhost'"};
  run.run = [&] {
    if (options.command.empty()) throw UsageError{run.stray_word_advice};
    if (!device.given && !model.given) throw UsageError{"run needs -d or --model"};
    run_command(options);
  };
}

}  // namespace barehca::cli
