#include <nlohmann/json.hpp>

#include "apps/barehca/commands.hpp"
#include "apps/barehca/devices.hpp"
#include "apps/barehca/fabric/prober.hpp"
#include "apps/barehca/fabric/report.hpp"
#include "apps/barehca/quantity.hpp"
#include "lib/base/fail.hpp"
#include "lib/base/text.hpp"

namespace barehca::cli {
namespace {

constexpr Seconds longest_discovery{120};

struct FabricOptions {
  DeviceChoice device;
  Seconds wait{10};
  u64 m_key = 0;
  bool json = false;
};

u64 parse_key(std::string_view text) {
  const std::string word = normalized(text);
  const auto key = word.starts_with("0x") ? parse_number<u64>(word.substr(2), 16) : parse_number<u64>(word);
  if (key) return *key;
  fail(std::errc::invalid_argument, "\"{}\" is not a 64-bit key; write it like 0x1234abcd", printable(text));
}

/// Opening resets the card, so its link has to train and be configured again. Routes need only the first.
void wait_for_subnet(const Device& device, Seconds timeout) {
  std::vector<Port> ports;
  for (u8 number = 1; number <= device.info().ports; ++number) ports.push_back(device.port(number));
  try {
    wait_for_any(ports, timeout);
  } catch (const Error& error) {
    if (error.code() != std::errc::timed_out) throw;
    tell(error.what());
  }
}

fabric::Subnet survey(const FabricOptions& options) {
  const Device device = open_device(options.device);
  wait_for_subnet(device, options.wait);
  fabric::Prober prober{device, options.m_key};
  const auto deadline = Clock::now() + longest_discovery;
  return fabric::discover({.ask = [&](const auto& queries) { return prober.ask(queries); },
                           .is_out_of_time = [&] { return Clock::now() > deadline; }});
}

void run_fabric(const FabricOptions& options) {
  const fabric::Subnet subnet = survey(options);
  if (options.json) return print_json(fabric::to_json(subnet));
  print(fabric::to_text(subnet));
  for (const std::string& gap : subnet.gaps) tell(gap);
}

}  // namespace

void declare_fabric(Command& program) {
  Command& command =
      program.add_command("fabric", "Show the nodes, links and port states of a card's subnet");
  auto& options = command.keep<FabricOptions>();
  add_device_options(command, options.device);
  command.option("--wait", "SECONDS", "Wait this long for an active port first (default: 10)",
                 [&options](Text text) { options.wait = parse_seconds(text); });
  command.option("--m-key", "KEY", "The subnet's M_Key, if its nodes answer only to that",
                 [&options](Text text) { options.m_key = parse_key(text); });
  command.json_flag(options.json);
  command.examples = {"barehca fabric -d 03:00.0", "barehca run --model sinai -- barehca fabric --json"};
  command.run = [&options] { run_fabric(options); };
}

}  // namespace barehca::cli
