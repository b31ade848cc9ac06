#include "apps/barehca/top/holders.hpp"

#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "apps/barehca/devices.hpp"
#include "lib/base/fail.hpp"
#include "lib/inspect/reader.hpp"
#include "lib/pci/host.hpp"

namespace barehca::cli::top {
namespace {

using inspect::Address;
using inspect::Reader;

[[noreturn]] void fail_to_find(const Selection& selection) {
  const std::string device = proper_name(selection.device);
  const std::string what = device.empty() ? "card" : device;
  fail(std::errc::no_such_process, "{} open; start the program first, in this network namespace",
       selection.process ? fmt::format("process {} has no {}", *selection.process, what)
                         : fmt::format("no process has {}{}", device.empty() ? "a " : "", what));
}

std::vector<Address> find_holders(const Selection& selection) {
  const std::string device = proper_name(selection.device);
  std::vector<Address> holders = inspect::list_publishers();
  std::erase_if(holders, [&](const Address& holder) {
    return (!device.empty() && holder.device != device) ||
           holder.process != selection.process.value_or(holder.process);
  });
  const auto is_foreign = [](const Address& holder) { return holder.user != ::geteuid(); };
  if (!holders.empty() && std::ranges::all_of(holders, is_foreign)) {
    const Address& holder = holders.front();
    fail(std::errc::permission_denied,
         "{0} is held by process {1} of user {2}, and is shown only to that user; run `sudo -u '#{2}' "
         "barehca top`",
         printable(holder.device), holder.process, holder.user);
  }
  std::erase_if(holders, is_foreign);
  return holders;
}

/// All are read in turns, so that a silent one does not cost the others their time.
void read_all(std::vector<Reader>& readers, Seconds timeout) {
  constexpr std::chrono::milliseconds turn{10};
  const auto deadline = Clock::now() + timeout;
  for (bool waiting = true; waiting && Clock::now() < deadline; throw_if_stopped()) {
    waiting = false;
    for (Reader& reader : readers) waiting |= reader.read(turn) == Reader::State::waiting;
  }
}

Json answer_of(const Reader& reader) {
  const u32 pid = reader.address().process;
  const Json answer = Json::parse(reader.text(), nullptr, false);
  if (!answer.is_object()) return {};
  Json device{{"pid", pid}, {"process", pci::Host{}.read_line(fmt::format("/proc/{}/comm", pid))}};
  device.update(answer);
  return device;
}

}  // namespace

Json ask_holders(const Selection& selection, Seconds timeout) {
  std::vector<Reader> readers;
  for (Address& holder : find_holders(selection)) readers.emplace_back(std::move(holder));
  read_all(readers, timeout);

  Json devices = Json::array();
  std::vector<std::string> complaints;
  for (Reader& reader : readers) {
    if (reader.read({}) == Reader::State::absent) continue;  // it has just closed the card
    if (Json device = answer_of(reader); !device.is_null()) {
      devices.push_back(std::move(device));
    } else {
      complaints.push_back(
          fmt::format("process {} gave no whole answer about {} in {} s; it may be stopped, or not call "
                      "Device::progress()",
                      reader.address().process, reader.address().device, timeout.count()));
    }
  }
  if (devices.empty() && complaints.empty()) fail_to_find(selection);
  if (devices.empty()) fail(std::errc::timed_out, "{}", complaints.front());
  for (const std::string& complaint : complaints) tell(complaint);
  return devices;
}

}  // namespace barehca::cli::top
