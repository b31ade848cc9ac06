// The objects that a family makes. lib/verbs checks every argument against the limits and the QP state
// table first, keeps parents alive, and lets one thread at a time use a queue. Destructors cannot fail:
// if the card will not let go of an object, the adapter stops the card.
#pragma once

#include <barehca/completion_queue.hpp>
#include <barehca/qp_attributes.hpp>
#include <barehca/shared_receive_queue.hpp>

#include "lib/pci/function.hpp"

namespace barehca::provider {

class Pd : Immovable {
 public:
  virtual ~Pd() = default;
};

/// Memory that is contiguous in the card's address space.
struct RegionSpec {
  pci::Iova iova;
  u32 page_shift;  ///< The largest page to describe it with.
  u64 address;     ///< What requests call its first byte. Equal to `iova` modulo 4096.
  u64 bytes;
  Access access;
};

class Region : Immovable {
 public:
  virtual ~Region() = default;
  [[nodiscard]] virtual Key key() const noexcept = 0;
};

class Ah : Immovable {
 public:
  virtual ~Ah() = default;
  [[nodiscard]] virtual const detail::AddressVector* vector() const noexcept = 0;
};

class Cq : Immovable {
 public:
  virtual ~Cq() = default;
  [[nodiscard]] virtual u32 number() const noexcept = 0;
  [[nodiscard]] virtual u32 depth() const noexcept = 0;

  /// The same for the CQ's whole life, resizes included.
  virtual detail::CompletionRing* ring() noexcept = 0;

  /// How many completions a poll would find. It changes nothing, so another thread may ask for an estimate.
  [[nodiscard]] virtual u32 waiting() const noexcept = 0;

  /// The first of them as the card wrote it. Empty if there is none.
  [[nodiscard]] virtual ConstBytes next_entry() const noexcept = 0;

  virtual void arm(Wake wake) noexcept = 0;
  virtual void resize(u32 depth) = 0;
};

class Srq : Immovable {
 public:
  virtual ~Srq() = default;
  [[nodiscard]] virtual u32 number() const noexcept = 0;
  [[nodiscard]] virtual SrqSizes sizes() const noexcept = 0;
  virtual detail::ReceiveQueue* receive_queue() noexcept = 0;

  /// Receives that were posted and have not been polled. Another thread may ask for an estimate.
  [[nodiscard]] virtual u32 outstanding() const noexcept = 0;

  virtual void arm(u32 limit) = 0;
  virtual u32 query_limit() = 0;
};

/// smi and gsi are a port's QP0 and QP1.
enum class QpKind : u8 { rc, uc, ud, smi, gsi };

struct QpSpec {
  QpKind kind;
  Pd& pd;
  Cq& send_cq;
  Cq& receive_cq;
  Srq* srq = nullptr;
  QpSizes sizes;
  u8 port = 0;  ///< smi and gsi only.
};

/// A packet for QP0 or QP1, whose headers the caller builds. The card adds the checksums.
struct RawPacket {
  u64 id;
  Slice headers;  ///< LRH to DETH. Its address is also a pointer to them.
  Slice payload;
  Lid destination;
  u8 service_level;
};

class Qp : Immovable {
 public:
  virtual ~Qp() = default;

  /// The card's own number, which completions and events carry, also for QP0 and QP1.
  [[nodiscard]] virtual Qpn number() const noexcept = 0;
  [[nodiscard]] virtual QpSizes sizes() const noexcept = 0;

  /// The same for the QP's whole life. They refuse requests that the last modify() does not allow.
  virtual detail::SendQueue* send_queue() noexcept = 0;

  /// On QP1, the top half of a completion's `immediate` is the P_Key index.
  virtual detail::ReceiveQueue* receive_queue() noexcept = 0;

  /// Always signalled. Refusal::invalid unless this is QP0 or QP1.
  virtual Posted post_packet(const RawPacket& packet) noexcept = 0;

  /// Ignores change.state and change.assume. Throws std::errc::state_not_recoverable if the card has the
  /// QP in another state than `from`. Going to reset empties the rings and purges the CQs.
  virtual void modify(QpState from, QpState to, const QpChange& change) = 0;

  /// Asks the card. Not for a QP in reset.
  virtual QpAttributes query() = 0;

  [[nodiscard]] virtual QpCounters counters() const noexcept = 0;
};

}  // namespace barehca::provider
