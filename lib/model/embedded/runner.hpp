#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "lib/model/core/world.hpp"
#include "lib/model/embedded/as_hardware.hpp"

namespace barehca::model::embedded {

/// Makes a world safe to use from any thread, and gives it its time.
///
/// A free-running world lives in real time. Whoever touches it runs the short work that this causes, and
/// a thread that otherwise sleeps runs the rest. A stepped world runs only when it is told to.
class Runner : Immovable {
 public:
  Runner(u64 seed, bool stepped);
  ~Runner();

  /// The sole right to use the world and everything in it.
  class Turn : Immovable, AsHardware {
   public:
    explicit Turn(Runner& runner);
    ~Turn();

   private:
    Runner& runner_;
  };

  [[nodiscard]] bool stepped() const noexcept { return stepped_; }

  /// Needs a Turn.
  World& world() noexcept { return world_; }

 private:
  void serve();

  bool stepped_;
  World world_;
  std::mutex mutex_;
  std::atomic<u32> waiting_ = 0;  // for a Turn
  std::condition_variable wake_;
  Instant wakes_at_ = Instant::max();
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace barehca::model::embedded
