#pragma once

#include <atomic>

#include "lib/base/clock.hpp"
#include "lib/wire/packet.hpp"

namespace barehca::model::fabric {

inline constexpr std::size_t cache_line = 64;

using PacketBuffer = std::array<u8, wire::max_packet_size>;

/// The packets from one port to another: one writer and one reader, in different processes. Neither
/// trusts what is in it, and a writer that dies leaves no half of a packet.
class Ring {
 public:
  static constexpr u32 capacity = 128 * 1024;

  /// A record that starts near the end runs on into the margin, so that none is ever split.
  using Storage = std::array<u8, capacity + 2 * wire::max_payload_size>;

  struct Cursors {
    alignas(cache_line) std::atomic<u32> written;
    alignas(cache_line) std::atomic<u32> read;
    std::atomic<u32> writer_waits;
  };

  struct Arrival {
    ConstBytes packet;  ///< Empty if the ring held nonsense, all of which has been skipped.
    Instant sent;
  };

  Ring(Cursors& cursors, Storage& storage) : cursors_{cursors}, storage_{storage} {}

  /// False if it is full; the reader then learns from drain() that the writer waits.
  bool push(ConstBytes packet, Instant sent);

  /// Gives `take` a private copy of each packet that is there now. True if the writer waits for the room.
  template <class Take>
  bool drain(Take take) {
    PacketBuffer copy;
    const u32 end = cursors_.written.load(std::memory_order_acquire);
    for (u32 position = cursors_.read.load(std::memory_order_relaxed); position != end;) {
      const Arrival arrival = pop(position, end, copy);
      cursors_.read.store(position, std::memory_order_release);
      take(arrival);
    }
    return take_waiting_writer();
  }

  bool take_waiting_writer() { return cursors_.writer_waits.exchange(0) != 0; }

  void discard() { cursors_.read = cursors_.written.load(); }

 private:
  [[nodiscard]] bool has_room(u32 position, u32 size) const;
  [[nodiscard]] u8* record_at(u32 position) const;
  Arrival pop(u32& position, u32 end, PacketBuffer& copy) const;

  Cursors& cursors_;
  Storage& storage_;
};

}  // namespace barehca::model::fabric
