#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "lib/model/core/world.hpp"
#include "lib/model/embedded/as_hardware.hpp"
#include "lib/model/fabric/uplink.hpp"

namespace barehca::model::embedded {

/// Makes a world safe to use from any thread, and gives it its time.
///
/// A free-running world lives in real time. Whoever touches it runs the short work that this causes, and
/// a thread that otherwise sleeps runs the rest. A stepped world runs only when it is told to.
class Runner : Immovable {
 public:
  /// The thread sleeps on `bell` if there is one, so that other processes can wake it.
  Runner(u64 seed, bool stepped, fabric::Bell* bell);
  ~Runner() { stop(); }

  /// Ends the thread and lets go of the bell. Not within a Turn.
  void stop() noexcept;

  /// The sole right to use the world and everything in it.
  class Turn : Immovable, AsHardware {
   public:
    explicit Turn(Runner& runner);
    ~Turn();

   private:
    Runner& runner_;
  };

  /// For a thread that would otherwise spin: listens to the uplink for a moment, and runs what is due.
  /// The runner's own thread may have to wait milliseconds for a core on which a program spins.
  void borrow_this_thread() noexcept;

  [[nodiscard]] bool stepped() const noexcept { return stepped_; }

  // These need a Turn.

  World& world() noexcept { return world_; }

  /// What arrives by `uplink` is taken in whenever the world runs. It may be null.
  void set_uplink(fabric::Uplink* uplink) noexcept { uplink_ = uplink; }

 private:
  [[nodiscard]] bool has_callers() const { return uplink_ != nullptr && uplink_->has_callers(); }
  [[nodiscard]] u64 packets_taken() const { return uplink_ != nullptr ? uplink_->packets_taken() : 0; }
  bool listen();
  bool run(Instant now);
  void finish_turn();
  void serve();
  static void linger(std::unique_lock<std::mutex>& lock);
  void sleep(std::unique_lock<std::mutex>& lock);

  bool stepped_;
  World world_;
  fabric::Uplink* uplink_ = nullptr;
  std::mutex mutex_;
  std::atomic<u32> waiting_ = 0;  // for a Turn
  std::atomic<bool> borrowing_ = false;
  u32 quiet_listens_ = 0;  // in a row; it belongs to whoever is borrowing
  fabric::Bell own_bell_;
  fabric::Bell* bell_;
  Instant wakes_at_ = Instant::max();
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace barehca::model::embedded
