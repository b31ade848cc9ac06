#include "lib/verbs/progress_loop.hpp"

#include <algorithm>

#include "lib/base/fail.hpp"
#include "lib/pci/thread.hpp"

namespace barehca::verbs {
namespace {

using namespace std::chrono_literals;

constexpr Duration health_period = 256ms;
constexpr Duration period_without_interrupt = 2ms;
constexpr Duration pause_after_error = 16ms;

/// The loops on virtual clocks. It is never destroyed, since a device may be a static object too.
struct SteppedLoops {
  std::mutex mutex;
  std::vector<ProgressLoop*> loops;
};

SteppedLoops& stepped_loops() {
  static auto* const instance = new SteppedLoops;
  return *instance;
}

}  // namespace

ProgressLoop::ProgressLoop(provider::Adapter& adapter, memory::DmaSpace& dma, Clock& clock,
                           const DeviceOptions& options, const Log& log)
    : adapter_{adapter},
      clock_{clock},
      log_{log},
      agent_{adapter,
             dma,
             options.description,
             {.on_event = [this](const Event& event) { events_.push(event); },
              .on_work = [this] { work_.raise(); }}} {
  if (options.subnet_manager) subnet_manager_.emplace(agent_, adapter.describe().ports, log);
  if (clock.is_virtual()) {
    const std::scoped_lock lock{stepped_loops().mutex};
    stepped_loops().loops.push_back(this);
  } else if (options.progress == Progress::thread) {
    thread_ = pci::start_library_thread("barehca", [this] { run(); });
  }
}

ProgressLoop::~ProgressLoop() {
  if (has_thread()) {
    stopping_ = true;
    work_.raise();
    thread_.join();
  } else if (clock_.is_virtual()) {
    const std::scoped_lock lock{stepped_loops().mutex};
    std::erase(stepped_loops().loops, this);
  }
}

/// A model in real time skips its clock past the waits for its firmware, which timeouts must not count.
Instant ProgressLoop::now() const noexcept {
  return clock_.is_virtual() ? clock_.now() : std::chrono::steady_clock::now();
}

Instant ProgressLoop::step() {
  const std::scoped_lock lock{step_mutex_};
  const Instant start = now();
  if (!failed_ && start >= next_health_check_) {
    next_health_check_ = agent::next_beat(start, health_period);
    check_health();
  }
  if (failed_) return Instant::max();
  try {
    collect_events();
    return std::min(manage(start), next_health_check_);
  } catch (const std::exception& error) {
    check_health();
    if (!failed_) log_(LogLevel::warning, "port management will try again: {}", error.what());
    return start + pause_after_error;
  }
}

void ProgressLoop::step_all_on_clock() {
  const std::scoped_lock lock{stepped_loops().mutex};
  for (ProgressLoop* loop : stepped_loops().loops) {
    if (&loop->clock_ == &clock_) loop->step();
  }
}

void ProgressLoop::collect_events() {
  const std::scoped_lock lock{collect_mutex_};
  adapter_.collect_events(*this);
}

void ProgressLoop::require_running() const {
  if (!failed_) return;
  fail(std::errc::io_error, "{}", failure_);
}

void ProgressLoop::on_event(const Event& event) {
  if (event.kind == EventKind::port_active || event.kind == EventKind::port_down) {
    agent_.note_port_event(event);
  } else if (event.kind != EventKind::device_fatal) {  // which check_health() raises, once
    events_.push(event);
  }
}

void ProgressLoop::on_cq_woken(u32 cq_number) {
  if (cq_number == agent_.cq_number()) {
    agent_.note_cq_woken();
    work_.raise();
  } else {
    events_.wake_cq(cq_number);
  }
}

void ProgressLoop::run() {
  for (work_.take(); !stopping_; work_.take()) {
    Duration pause = step() - now();
    const std::optional<int> interrupt = failed_ ? std::nullopt : adapter_.interrupt();
    if (!interrupt && !failed_) pause = std::min(pause, period_without_interrupt);
    work_.sleep(pause, interrupt);
  }
}

Instant ProgressLoop::manage(Instant now) {
  const Instant agent_due = agent_.progress(now);
  if (!subnet_manager_) return agent_due;
  const Instant manager_due = subnet_manager_->progress(now);
  return std::min({agent_due, manager_due, agent_.next_timeout()});
}

void ProgressLoop::check_health() {
  std::optional<std::string> reason = adapter_.check_health();
  if (!reason) return;
  failure_ = std::move(*reason);
  failed_ = true;
  events_.push({EventKind::device_fatal, 0});
  events_.wake_every_cq();
}

}  // namespace barehca::verbs
