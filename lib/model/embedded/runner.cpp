#include "lib/model/embedded/runner.hpp"

#include <pthread.h>

#include <csignal>

#include "lib/base/fail.hpp"
#include "lib/pci/eal.hpp"

namespace barehca::model::embedded {
namespace {

Instant real_time() { return std::chrono::steady_clock::now(); }

/// A thread inherits its creator's mask, so one started meanwhile never takes the program's signals.
class SignalsBlocked : Immovable {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) sigdelset(&all, fault);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

/// EAL pins the calling thread to one core, where it polls without ever making room for the model.
void leave_lcore(std::thread& thread) {
  cpu_set_t any;
  std::memset(&any, 0xff, sizeof any);
  pthread_setaffinity_np(thread.native_handle(), sizeof any, &any);
}

}  // namespace

Runner::Runner(u64 seed, bool stepped) : stepped_{stepped}, world_{seed, stepped ? Instant{} : real_time()} {
  if (!stepped) start_thread();
}

Runner::~Runner() {
  if (stepped_) return;
  {
    const Turn turn{*this};
    stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

Runner::Turn::Turn(Runner& runner) : runner_{runner} {
  if (!runner.mutex_.try_lock()) {
    ++runner.waiting_;
    runner.mutex_.lock();
    --runner.waiting_;
  }
  if (!runner.stepped_) runner.world_.advance_to(real_time());
}

Runner::Turn::~Turn() {
  const std::scoped_lock lock{std::adopt_lock, runner_.mutex_};
  if (runner_.stepped_) return;
  World& world = runner_.world_;
  world.run(world.now());
  if (const auto due = world.next_due(); due && *due < runner_.wakes_at_) {
    runner_.wakes_at_ = *due;
    runner_.wake_.notify_one();
  }
}

void Runner::start_thread() {
  const SignalsBlocked blocked;
  try {
    thread_ = std::thread{[this] { serve(); }};
  } catch (const std::system_error& error) {
    fail(std::errc::resource_unavailable_try_again,
         "cannot start the model's thread: {}; raise `ulimit -u`, or use the option stepped", error.what());
  }
  pthread_setname_np(thread_.native_handle(), "barehca-model");
  if (pci::eal::is_running()) leave_lcore(thread_);
}

void Runner::serve() {
  [[maybe_unused]] const AsHardware as_hardware;
  std::unique_lock lock{mutex_};
  while (!stopping_) {
    if (world_.run(real_time()) && waiting_ == 0) continue;
    // A mutex is not fair, so stand aside for a waiting Turn. Its end wakes us if work is left.
    wakes_at_ = waiting_ != 0 ? Instant::max() : world_.next_due().value_or(Instant::max());
    if (wakes_at_ == Instant::max()) {
      wake_.wait(lock);
    } else {
      wake_.wait_until(lock, Instant{wakes_at_});
    }
  }
}

}  // namespace barehca::model::embedded
