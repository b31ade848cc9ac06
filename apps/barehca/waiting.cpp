#include "apps/barehca/waiting.hpp"

#include <array>
#include <atomic>
#include <csignal>
#include <thread>

#include "lib/base/fail.hpp"

namespace barehca::cli {
namespace {

constexpr std::chrono::milliseconds yielding_time{2};
constexpr std::chrono::microseconds nap{50};
constexpr std::array stop_signals{SIGINT, SIGTERM, SIGHUP};

std::atomic<int> stop_signal{0};
void (*inherited_pipe_handler)(int) = SIG_DFL;

}  // namespace

void catch_stop_signals() {
  struct sigaction action {};
  action.sa_handler = [](int signal) { stop_signal = signal; };
  action.sa_flags = SA_RESTART | SA_RESETHAND;
  for (const int signal : stop_signals) {
    struct sigaction inherited {};
    sigaction(signal, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);  // as under nohup
  }
  // A closed pipe must unwind as an error, or the card would be left running.
  inherited_pipe_handler = std::signal(SIGPIPE, SIG_IGN);
}

void restore_signals() {
  for (const int signal : stop_signals) {
    if (std::signal(signal, SIG_DFL) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  std::signal(SIGPIPE, inherited_pipe_handler);
  throw_if_stopped();
}

void throw_if_stopped() {
  if (const int signal = stop_signal) throw Stopped{signal};
}

void Patience::rest(const char* awaited) {
  throw_if_stopped();
  const auto now = Clock::now();
  if (idle_polls_ == spins) resting_since_ = now;
  if (now - resting_since_ > timeout_) {
    fail(std::errc::timed_out, "waited {} s for {}; check the cable and the peer, or raise --timeout",
         timeout_.count(), awaited);
  }
  if (now - resting_since_ < yielding_time) {
    std::this_thread::yield();
  } else {
    std::this_thread::sleep_for(nap);
  }
}

}  // namespace barehca::cli
