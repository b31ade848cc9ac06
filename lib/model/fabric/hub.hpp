#pragma once

#include <functional>
#include <mutex>
#include <thread>

#include "lib/model/fabric/admission.hpp"
#include "lib/model/fabric/switch/switch.hpp"

namespace barehca::model::fabric {

struct HubOptions {
  std::string capture;  ///< A file for every packet, or empty.
  double loss = 0;      ///< The chance that a packet is lost, unless it is for QP0 or QP1.
  u64 seed = 1;

  /// Hears of each rule that the driver in some process has broken, on one of the hub's threads.
  std::function<void(pid_t process, std::string_view text)> on_broken_rule;
};

/// A running switch that hands out its ports. Its two threads sleep while no card comes, goes or sends it
/// a packet. When it is destroyed, every link goes down.
class Hub : Immovable {
 public:
  /// Cards of this user's processes join at `address`. Throws Error.
  Hub(std::string_view address, HubOptions options);

  /// Only connect() reaches it. Throws Error.
  explicit Hub(HubOptions options);

  ~Hub() { stop(); }

  /// One that no other fabric has.
  static std::string make_address();

  /// The socket for a Membership in this process. Throws Error.
  Descriptor connect();

  /// Takes the last reports and packets. False if the capture could not all be written.
  bool stop() noexcept;

 private:
  struct Guest {
    Descriptor socket;
    Descriptor process;  // ends with the process, though a forked child may keep the socket open
    pid_t process_id = 0;
  };

  Hub(Descriptor listener, HubOptions options);

  std::unique_lock<std::mutex> take_turn();
  void run_switch();
  void watch_guests();
  void accept_guests();
  void admit(Descriptor socket);
  void hear_guests();
  [[nodiscard]] bool hear(const Guest& guest) const;
  void dismiss(u32 port);

  const HubOptions options_;
  const Descriptor listener_;
  const Descriptor changed_;  // an eventfd: there is another guest to watch, or it is time to stop
  const Descriptor memory_ = Backplane::create();
  Backplane backplane_{memory_};

  std::mutex turnstile_;
  std::mutex mutex_;
  Switch switch_;
  PerPort<Guest> guests_;
  u32 last_port_given_ = 0;
  u64 guests_so_far_ = 0;
  bool stopping_ = false;

  std::thread switch_thread_;
  std::thread guest_thread_;
};

}  // namespace barehca::model::fabric
