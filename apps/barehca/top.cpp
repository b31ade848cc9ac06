#include <unistd.h>

#include <limits>
#include <nlohmann/json.hpp>
#include <thread>

#include "apps/barehca/commands.hpp"
#include "apps/barehca/quantity.hpp"
#include "apps/barehca/top/holders.hpp"
#include "apps/barehca/top/screen.hpp"

namespace barehca::cli {
namespace {

constexpr u64 for_ever = std::numeric_limits<u32>::max();
constexpr const char* clear_screen = "\x1b[H\x1b[2J";

struct TopOptions {
  top::Selection selection;
  std::optional<u64> count;
  std::optional<Seconds> interval;
  Seconds timeout{10};
  bool json = false;
};

void sleep_until(Clock::time_point when) {
  constexpr std::chrono::milliseconds slice{50};  // short, so that Ctrl-C is noticed
  for (throw_if_stopped(); Clock::now() < when; throw_if_stopped()) std::this_thread::sleep_for(slice);
}

void run_top(const TopOptions& options) {
  const bool redraws = !options.json && options.count != 1 && ::isatty(STDOUT_FILENO) != 0;
  const u64 count = options.count.value_or(redraws || options.interval ? for_ever : 1);
  Json before = Json::array();
  Clock::time_point due;
  for (u64 look = 0; look < count; ++look) {
    sleep_until(due);
    due = Clock::now() + options.interval.value_or(Seconds{1});
    Json devices = top::ask_holders(options.selection, options.timeout);
    if (options.json) {
      print_json({{"devices", devices}});
    } else {
      const char* const between = look == 0 ? "" : "\n";
      print((redraws ? clear_screen : between) + top::draw_screen(devices, before));
    }
    before = std::move(devices);
  }
}

}  // namespace

void declare_top(Command& program) {
  Command& command =
      program.add_command("top", "Show the ports, counters and queues of a card that is in use");
  auto& options = command.keep<TopOptions>();
  command.option("-d,--device", "DEVICE", "Only this PCI address or model:PROFILE", options.selection.device);
  command.option("--pid", "PID", "Only the cards of this process", [&](Text text) {
    options.selection.process = static_cast<u32>(parse_count(text, std::numeric_limits<pid_t>::max()));
  });
  command.option("--interval", "SECONDS", "Look again after this long (default on a terminal: 1)",
                 [&](Text text) { options.interval = parse_seconds(text); });
  command.option("--count", "N", "Stop after this many looks (default: 1, unless there is an interval)",
                 [&](Text text) { options.count = parse_count(text, for_ever); });
  command.option("--timeout", "SECONDS", "Give a process this long to answer (default: 10)",
                 [&](Text text) { options.timeout = parse_seconds(text); });
  command.json_flag(options.json);
  command.note = "It asks the process that holds the card, which must be the same user's.";
  command.stray_word_advice = "put -d before the name of a device";
  command.examples = {"barehca top", "barehca top -d 03:00.0 --json"};
  command.run = [&options] { run_top(options); };
}

}  // namespace barehca::cli
