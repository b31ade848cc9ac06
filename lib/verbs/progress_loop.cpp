#include "lib/verbs/progress_loop.hpp"

#include <poll.h>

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

/// A Lock within a step must not ask for another, or the loop would never sleep.
class Nesting : Immovable {
 public:
  explicit Nesting(u32& depth) : depth_{depth} { ++depth_; }
  ~Nesting() { --depth_; }

 private:
  u32& depth_;
};

}  // namespace

ProgressLoop::Lock::Lock(ProgressLoop& loop) : loop_{loop} {
  loop.step_mutex_.lock();
  if (loop.lock_depth_++ == 0) loop.agent_.set_time(loop.now());
}

ProgressLoop::Lock::~Lock() {
  const bool outermost = --loop_.lock_depth_ == 0;
  loop_.step_mutex_.unlock();
  if (outermost) loop_.wake();
}

ProgressLoop::Watch::Watch(ProgressLoop& loop, int descriptor) : loop_{loop}, descriptor_{descriptor} {
  const Lock lock{loop};
  loop.watched_.insert(descriptor);
}

ProgressLoop::Watch::~Watch() {
  const Lock lock{loop_};
  loop_.watched_.erase(descriptor_);
}

ProgressLoop::ProgressLoop(provider::Adapter& adapter, memory::DmaSpace& dma, Clock& clock,
                           const DeviceOptions& options, const Log& log)
    : adapter_{adapter},
      clock_{clock},
      log_{log},
      agent_{adapter,
             dma,
             options.description,
             {.on_event = [this](const Event& event) { publish(event); },
              .on_work = [this] { work_.raise(); }}} {
  failure_.reserve(provider::longest_failure);
  if (options.subnet_manager) subnet_manager_.emplace(agent_, adapter.describe().ports, log);
  if (clock.is_virtual()) {
    const std::scoped_lock lock{stepped_loops().mutex};
    stepped_loops().loops.push_back(this);
  } else if (options.progress == Progress::thread) {
    thread_ = pci::start_library_thread("barehca", [this] { run(); });
  }
}

void ProgressLoop::stop() noexcept {
  if (has_thread()) {
    stopping_ = true;
    work_.raise();
    thread_.join();
  } else if (clock_.is_virtual()) {
    const std::scoped_lock lock{stepped_loops().mutex};
    std::erase(stepped_loops().loops, this);
  }
  const Lock lock{*this};
  services_.clear();
}

bool ProgressLoop::has_last_words() {
  const std::scoped_lock lock{step_mutex_};
  return !failed_ && services_.has_last_words();
}

/// A model in real time skips its clock past the waits for its firmware, which timeouts must not count.
Instant ProgressLoop::now() const noexcept {
  return clock_.is_virtual() ? clock_.now() : std::chrono::steady_clock::now();
}

Instant ProgressLoop::step() {
  const std::scoped_lock lock{step_mutex_};
  const Nesting nesting{lock_depth_};
  const Instant start = now();
  if (!failed_ && start >= next_health_check_) {
    next_health_check_ = agent::next_beat(start, health_period);
    check_health();
  }
  const Instant managers_due = failed_ ? Instant::max() : manage(start);
  const Instant services_due = services_.progress(start, start + pause_after_error);
  if (failed_) return services_due;
  return std::min({managers_due, services_due, agent_.next_timeout(), next_health_check_});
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
    publish(event);
  }
}

void ProgressLoop::publish(const Event& event) {
  events_.push(event);
  services_.post(event);
  wake();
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
    sleep(pause, interrupt);
  }
}

void ProgressLoop::sleep(Duration longest, std::optional<int> interrupt) try {
  std::vector<pollfd> readable{{.fd = work_.descriptor(), .events = POLLIN},
                               {.fd = interrupt.value_or(-1), .events = POLLIN}};
  {
    const std::scoped_lock lock{step_mutex_};
    for (const int descriptor : watched_) readable.push_back({.fd = descriptor, .events = POLLIN});
  }
  longest = std::max(longest, Duration::zero());
  const timespec timeout{.tv_sec = longest / 1s, .tv_nsec = (longest % 1s).count()};
  ppoll(readable.data(), readable.size(), &timeout, nullptr);
} catch (const std::bad_alloc&) {
  work_.sleep(std::min(longest, pause_after_error), interrupt);
}

Instant ProgressLoop::manage(Instant now) {
  try {
    collect_events();
    const Instant agent_due = agent_.progress(now);
    return subnet_manager_ ? std::min(agent_due, subnet_manager_->progress(now)) : agent_due;
  } catch (const std::bad_alloc&) {
    log_(LogLevel::warning, "the process ran out of memory while managing the ports; it will try again");
  } catch (const std::exception& error) {
    check_health();
    if (!failed_) log_(LogLevel::warning, "port management will try again: {}", error.what());
  }
  return now + pause_after_error;
}

void ProgressLoop::check_health() {
  const char* const reason = adapter_.check_health();
  if (reason == nullptr) return;
  failure_ = reason;
  failed_ = true;
  events_.push({EventKind::device_fatal, 0});
  events_.wake_every_cq();
  services_.report_failure(failure_);
}

}  // namespace barehca::verbs
