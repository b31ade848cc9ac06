// The memory that a switch shares with the processes at its ports. Any of them can write any of it, so
// nothing read from here is used as an index or a length unchecked.
#pragma once

#include "lib/base/descriptor.hpp"
#include "lib/model/core/link.hpp"
#include "lib/model/fabric/shared/bell.hpp"
#include "lib/model/fabric/shared/forwarding.hpp"
#include "lib/model/fabric/shared/ring.hpp"

namespace barehca::model::fabric {

/// One side's part in training a link. A mode of no widths means no link.
struct alignas(8) Training {
  u32 request = 0;  ///< Counted up by the card each time it drops the link, and echoed by the switch.
  u16 round = 0;    ///< Counted up by the switch each time it trains the link.
  LinkMode mode{};

  bool operator==(const Training&) const = default;
};

/// What a card has sent into its port and taken from it, which is what the switch's counters show.
struct Traffic {
  std::atomic<u64> packets_sent, words_sent, packets_taken, words_taken;
  std::atomic<u64> unroutable, discarded;
};

/// Where one port's thread is reached.
struct Station {
  alignas(cache_line) std::atomic<PortSet> callers;  ///< Ports that have sent something or made room.
  Bell bell;

  alignas(cache_line) std::atomic<u32> busy;  ///< It has taken packets whose answers may not be out yet.
  std::atomic<Instant> answered_until;        ///< All that came before this has been dealt with.
  Traffic traffic;

  alignas(cache_line) std::atomic<Training> offered;  ///< By the card.
  std::atomic<Training> trained;                      ///< By the switch.

  void call(u32 from) {
    callers.fetch_or(only(from));
    bell.ring();
  }
};

class Backplane : Immovable {
 public:
  /// Changes whenever the layout or its meaning does.
  static constexpr u32 version = 1;

  /// New and all zero. It has no name in any file system, and nobody can shrink it. Throws Error.
  static Descriptor create();

  /// Throws Error.
  explicit Backplane(const Descriptor& memory);
  ~Backplane();

  Forwarding& forwarding() { return layout_.forwarding; }
  Station& station(u32 port) { return layout_.stations[port]; }
  Ring ring(u32 from, u32 to) { return {layout_.cursors[to][from], layout_.storage[to][from]}; }

  /// Gives the pages of the rings into an empty port back to the system.
  void release_rings_to(u32 port);

 private:
  /// A ring for each pair of ports. Only those in use take memory.
  struct Layout {
    PerPort<PerPort<Ring::Storage>> storage;
    PerPort<PerPort<Ring::Cursors>> cursors;
    PerPort<Station> stations;
    Forwarding forwarding;
  };

  static Layout& map(const Descriptor& memory);

  Layout& layout_;
};

}  // namespace barehca::model::fabric
