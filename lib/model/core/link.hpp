// The seam between a port and what it is plugged into. A packet here runs from the LRH through the ICRC;
// the VCRC is the link's own business.
#pragma once

#include <optional>

#include "lib/base/bytes.hpp"
#include "lib/base/clock.hpp"
#include "lib/base/immovable.hpp"

namespace barehca::model {

/// Lane widths and speeds, as bit masks in PortInfo's encoding. A trained link has one bit of each.
struct LinkMode {
  u8 widths;  // 1: 1x, 2: 4x, 4: 8x, 8: 12x
  u8 speeds;  // 1: 2.5, 2: 5, 4: 10 Gbit/s

  bool operator==(const LinkMode&) const = default;
};

/// How far one wait for Link::has_caught_up() has got. It begins at stage 0 and the present time.
struct CatchUp {
  Instant since;
  u32 stage = 0;
};

/// What a port sends into.
class Link : Immovable {
 public:
  /// Room for one packet of any size, to build it in place. Empty while the link is full; the port then
  /// hears LinkEnd::room_available().
  virtual Bytes claim() = 0;

  /// Sends the first `length` bytes of what claim() last gave. Nothing is delivered inside this call.
  virtual void send(std::size_t length) = 0;

  /// Drops the link, and trains it again if both ends offer to.
  virtual void retrain() = 0;

  /// Whether all that was sent to `lid` before the wait began has been answered, if it ever will be.
  /// A card in another process may be waiting for a CPU, which no real card does.
  [[nodiscard]] virtual bool has_caught_up(u16 /*lid*/, CatchUp& /*progress*/) { return true; }

 protected:
  ~Link() = default;
};

/// A port, as its link sees it.
class LinkEnd : Immovable {
 public:
  /// Null unplugs. A port holds one link.
  virtual void attach(Link* link) = 0;

  /// What the port would train to; nothing while it is closed or disabled.
  [[nodiscard]] virtual std::optional<LinkMode> offer() const = 0;

  /// Nothing means that the link went down.
  virtual void link_changed(std::optional<LinkMode> mode) = 0;

  /// Takes any bytes at all.
  virtual void receive(ConstBytes packet) = 0;

  /// A packet arrived with a bad VCRC.
  virtual void receive_damaged() = 0;

  virtual void room_available() = 0;

 protected:
  ~LinkEnd() = default;
};

}  // namespace barehca::model
