#include "tests/cost/control/gauge.hpp"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <termios.h>

#include <fstream>
#include <sstream>
#include <system_error>

namespace barehca::cost {
namespace {

void require(bool done, const char* what) {
  if (!done) throw std::system_error{errno, std::generic_category(), what};
}

Descriptor open_meter() {
  Descriptor meter{open("/dev/ttyS1", O_RDWR | O_NOCTTY | O_CLOEXEC)};
  termios mode{};
  require(meter && tcgetattr(meter.get(), &mode) == 0, "cannot open the lab's meter");
  cfmakeraw(&mode);
  require(tcsetattr(meter.get(), TCSAFLUSH, &mode) == 0, "cannot set the lab's meter up");
  return meter;
}

Descriptor open_system_call_counter() {
  require(mount("none", "/sys/kernel/tracing", "tracefs", 0, nullptr) == 0 || errno == EBUSY,
          "cannot mount tracefs");
  perf_event_attr event{.type = PERF_TYPE_TRACEPOINT, .size = sizeof event};
  std::ifstream id{"/sys/kernel/tracing/events/raw_syscalls/sys_enter/id"};
  require(!(id >> event.config).fail(), "cannot find the tracepoint for system calls");
  Descriptor counter{static_cast<int>(syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC))};
  require(static_cast<bool>(counter), "cannot count system calls");
  // The lab's clock has no vDSO, so reading it is a system call there and on no real machine.
  const std::string filter = "id != " + std::to_string(SYS_clock_gettime);
  require(ioctl(counter.get(), PERF_EVENT_IOC_SET_FILTER, filter.c_str()) == 0, "cannot filter system calls");
  return counter;
}

}  // namespace

Gauge::Gauge(int card)
    : card_{static_cast<char>('0' + card)}, meter_{open_meter()}, counter_{open_system_call_counter()} {}

Cost Gauge::measure(const std::function<void()>& step) const {
  const Cost before = ask_card_server();
  const std::int64_t calls_before = system_calls();
  step();
  const std::int64_t calls = system_calls() - calls_before - 1;  // less the one that reads the count
  const Cost after = ask_card_server();
  return {.commands = after.commands - before.commands,
          .register_accesses = after.register_accesses - before.register_accesses,
          .system_calls = calls,
          .pinned_bytes = after.pinned_bytes - before.pinned_bytes,
          .pinned_in_all = after.pinned_bytes};
}

Cost Gauge::ask_card_server() const {
  require(write(meter_.get(), &card_, 1) == 1, "cannot write to the lab's meter");
  std::stringstream line;
  for (char next = 0; next != '\n'; line << next) {
    require(read(meter_.get(), &next, 1) == 1, "cannot read the lab's meter");
  }
  Cost total;
  require(!(line >> total.commands >> total.register_accesses >> total.pinned_bytes).fail(),
          "cannot understand the lab's meter");
  return total;
}

std::int64_t Gauge::system_calls() const {
  std::int64_t count = 0;
  require(read(counter_.get(), &count, sizeof count) == sizeof count,
          "cannot read the count of system calls");
  return count;
}

}  // namespace barehca::cost
