#include "lib/model/embedded/runner.hpp"

#include "lib/pci/thread.hpp"

namespace barehca::model::embedded {
namespace {

Instant real_time() { return std::chrono::steady_clock::now(); }

}  // namespace

Runner::Runner(u64 seed, bool stepped, fabric::Bell* bell)
    : stepped_{stepped},
      world_{seed, stepped ? Instant{} : real_time()},
      bell_{bell != nullptr ? bell : &own_bell_} {
  if (!stepped) thread_ = pci::start_library_thread("barehca-model", [this] { serve(); });
}

void Runner::stop() noexcept {
  if (!thread_.joinable()) return;
  {
    const Turn turn{*this};
    stopping_ = true;
    std::exchange(bell_, &own_bell_)->force();
  }
  thread_.join();
}

Runner::Turn::Turn(Runner& runner) : runner_{runner} {
  if (!runner.mutex_.try_lock()) {
    ++runner.waiting_;
    runner.mutex_.lock();
    --runner.waiting_;
  }
  if (runner.stepped_) return;
  runner.bell_->attend();
  runner.world_.advance_to(real_time());
}

Runner::Turn::~Turn() {
  const std::scoped_lock lock{std::adopt_lock, runner_.mutex_};
  if (!runner_.stepped_) runner_.finish_turn();
}

void Runner::finish_turn() {
  // Callers that keep coming are left to the thread in the end, since the Turn's owner has other work.
  constexpr u32 most_rounds = 3;
  bool called = true;
  for (u32 round = 0; called && round < most_rounds; ++round) {
    bell_->attend();
    run(world_.now());
    bell_->leave();
    called = has_callers();
  }
  const Instant due = called ? world_.now() : world_.next_due().value_or(Instant::max());
  if (due < wakes_at_) {
    wakes_at_ = due;
    bell_->wake_sleeper();
  }
}

void Runner::borrow_this_thread() noexcept {
  // A spinning thread is nearly always within a Turn, so if it loses its core there, the card stands still
  // until it is back. Where processes outnumber cores, it is better off leaving of its own accord.
  constexpr u32 quiet_listens_before_yield = 16;
  if (borrowing_.exchange(true, std::memory_order_acquire)) return;
  quiet_listens_ = listen() ? 0 : (quiet_listens_ + 1) % (quiet_listens_before_yield + 1);
  const bool yields = quiet_listens_ == quiet_listens_before_yield;
  borrowing_.store(false, std::memory_order_release);
  if (yields) std::this_thread::yield();
}

/// False if it found nothing to do.
bool Runner::listen() {
  constexpr Duration listening_time = std::chrono::microseconds{2};
  const Turn turn{*this};
  if (world_.next_due() == world_.now()) return true;
  for (const Instant until = world_.now() + listening_time; waiting_ == 0 && world_.now() < until;) {
    if (has_callers()) return true;
    world_.advance_to(real_time());
  }
  return false;
}

/// True if more is due already.
bool Runner::run(Instant now) {
  if (uplink_ == nullptr) return world_.run(now);
  world_.advance_to(now);
  uplink_->take_in();
  const bool more = world_.run(now);
  uplink_->settle(more);
  return more;
}

void Runner::serve() {
  [[maybe_unused]] const AsHardware as_hardware;
  constexpr u64 packets_in_a_stream = 4;  // more than one turn of a ping-pong brings
  std::unique_lock lock{mutex_};
  u64 taken = 0;  // by this thread, since it last rested
  while (!stopping_) {
    const u64 before = packets_taken();
    const bool more = run(real_time());
    taken += packets_taken() - before;
    if (more && waiting_ == 0) continue;
    if (std::exchange(taken, 0) >= packets_in_a_stream && waiting_ == 0) {
      linger(lock);
    } else {
      sleep(lock);
    }
  }
}

/// Waking this thread costs a sender more than a packet does, so it stays awake within a stream. It does not
/// look at the ring meanwhile: packets that are taken together share their cache misses and an
/// acknowledgement.
void Runner::linger(std::unique_lock<std::mutex>& lock) {
  constexpr Duration lingering_time = std::chrono::microseconds{16};
  lock.unlock();
  for (const Instant until = real_time() + lingering_time; real_time() < until;) continue;
  lock.lock();
}

void Runner::sleep(std::unique_lock<std::mutex>& lock) {
  // A mutex is not fair, so stand aside for a waiting Turn. Its end wakes us if work is left.
  const bool stand_aside = waiting_ != 0;
  const Instant due = stand_aside ? Instant::max() : world_.next_due().value_or(Instant::max());
  // Keeping a time that is no longer needed costs one wake-up, and saves one for each timer set until then.
  wakes_at_ = wakes_at_ > world_.now() ? std::min(wakes_at_, due) : due;

  fabric::Bell& bell = *bell_;
  bell.arm();
  if (!stand_aside && has_callers()) return bell.disarm();
  const Instant until = wakes_at_;
  lock.unlock();
  bell.sleep(until);
  lock.lock();
}

}  // namespace barehca::model::embedded
