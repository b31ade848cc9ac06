#pragma once

#include "lib/ethdev/routes.hpp"

namespace barehca::ethdev {

/// Where one transmit queue's frames went, by the last byte of their destination address. No other thread
/// writes it, so a look-up is far shorter than one in Routes.
class RecentRoutes {
 public:
  RecentRoutes() { keys_.fill(no_key); }

  /// Forgets all if the routes have changed.
  void follow(const Routes& routes) noexcept {
    const u64 version = routes.version();
    if (version == version_) [[likely]]
      return;
    version_ = version;
    keys_.fill(no_key);
  }

  /// False if the frame's address is not among them.
  [[gnu::always_inline]] bool find(const u8* frame, Destination& to) const noexcept {
    const u64 place = place_of(frame);
    if (keys_[place] != key_of(frame)) [[unlikely]]
      return false;
    std::memcpy(&to, &destinations_[place], sizeof to);
    return true;
  }

  /// The same, but it then asks `routes`. False while the link is down.
  bool find_or_learn(Routes& routes, ConstBytes frame, Destination& to) noexcept {
    if (find(frame.data(), to)) return true;
    to = routes.destination(frame);
    if (to.vector == nullptr) return false;
    const Mac mac = destination_of(frame.data());
    if (is_multicast(mac) && mac != broadcast_mac) return true;  // its group is in the IP header
    keys_[place_of(frame.data())] = key_of(frame.data());
    destinations_[place_of(frame.data())] = to;
    return true;
  }

 private:
  static constexpr u32 places = 256;
  static constexpr u64 no_key = 1;

  static u64 place_of(const u8* frame) noexcept { return frame[mac_size - 1]; }
  static u64 key_of(const u8* frame) noexcept { return load<u64>(frame) << 16; }

  u64 version_ = 0;
  std::array<u64, places> keys_;
  std::array<Destination, places> destinations_;
};

}  // namespace barehca::ethdev
