#include "apps/barehca/devices.hpp"

#include <cstdlib>

#include "apps/barehca/commands.hpp"
#include "apps/barehca/output.hpp"
#include "apps/barehca/quantity.hpp"
#include "lib/base/fail.hpp"
#include "lib/base/text.hpp"
#include "lib/model/embedded/options.hpp"
#include "lib/pci/address.hpp"

namespace barehca::cli {
namespace {

std::string full_name(const DeviceChoice& choice) {
  if (choice.capture.empty()) return choice.name;
  if (!names_model(choice.name)) {
    fail(std::errc::invalid_argument, "--capture records a model's cable; use it with -d model:PROFILE");
  }
  if (choice.capture.find(',') != std::string::npos) {
    fail(std::errc::invalid_argument, "the name of a capture file cannot hold a comma; choose another");
  }
  return choice.name + ",capture=" + choice.capture;
}

}  // namespace

void add_device_options(Command& command, DeviceChoice& choice) {
  command.option("-d,--device", "DEVICE",
                 "A PCI address, or model:PROFILE (default: BAREHCA_DEVICE, or the first card)", choice.name);
  command.flag("--trace", "Show every firmware command on standard error", choice.trace);
  command.flag("--no-subnet-manager", "Leave the port to another subnet manager", choice.subnet_manager,
               false);
  command.option("--capture", "FILE", "Record a model's cable in a file that Wireshark opens",
                 choice.capture);
}

bool names_model(std::string_view name) { return normalized(name).starts_with("model"); }

std::string proper_name(const std::string& typed) {
  if (trimmed(typed).empty()) return {};
  if (names_model(typed))
    return "model:" + model::embedded::Options::parse(typed.substr(typed.find(':') + 1)).profile;
  if (const auto address = pci::Address::parse(trimmed(typed))) return address->text();
  fail(std::errc::invalid_argument,
       "\"{}\" is not a device name; give a PCI address such as 03:00.0, or model:PROFILE", printable(typed));
}

void fail_for_want_of_card() {
  fail(std::errc::no_such_device,
       "this machine has no InfiniBand adapter; to try a software model of one, add -d model:sinai");
}

Device open_device(const DeviceChoice& choice, const decltype(DeviceOptions::log)& listener) {
  if (normalized(choice.name).empty() && std::getenv("BAREHCA_DEVICE") == nullptr && list_devices().empty()) {
    fail_for_want_of_card();
  }
  const auto log = [all = choice.trace, listener](LogLevel level, std::string_view line) {
    if (all || level <= LogLevel::warning) tell(line);
    if (listener) listener(level, line);
  };
  return Device::open(
      full_name(choice),
      {.subnet_manager = choice.subnet_manager, .trace_commands = choice.trace || listener, .log = log});
}

std::uint8_t wait_for_any(std::span<const Port> ports, Seconds timeout) {
  constexpr std::chrono::milliseconds slice{100};  // short, so that Ctrl-C is noticed
  const auto deadline = Clock::now() + timeout;
  for (std::size_t turn = 0;; turn = (turn + 1) % ports.size()) {
    throw_if_stopped();
    try {
      ports[turn].wait_active(slice);
      return ports[turn].number();
    } catch (const Error& error) {
      if (error.code() != std::errc::timed_out || (turn == 0 && Clock::now() > deadline)) throw;
    }
  }
}

}  // namespace barehca::cli
