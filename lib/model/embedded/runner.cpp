#include "lib/model/embedded/runner.hpp"

#include "lib/pci/thread.hpp"

namespace barehca::model::embedded {
namespace {

Instant real_time() { return std::chrono::steady_clock::now(); }

}  // namespace

Runner::Runner(u64 seed, bool stepped) : stepped_{stepped}, world_{seed, stepped ? Instant{} : real_time()} {
  if (!stepped) thread_ = pci::start_library_thread("barehca-model", [this] { serve(); });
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
