#pragma once

#include "drivers/common/objects/flush.hpp"

namespace barehca::common {

class Cq : public provider::Cq {
 public:
  ~Cq() override;

  [[nodiscard]] u32 number() const noexcept final { return lease_.number(); }

  /// One entry stays empty, so that the card can tell a full ring from an empty one.
  [[nodiscard]] u32 depth() const noexcept final { return ring_.mask; }

  detail::CompletionRing* ring() noexcept final { return &ring_; }
  [[nodiscard]] u32 waiting() const noexcept final { return path_.waiting(ring_); }
  [[nodiscard]] ConstBytes next_entry() const noexcept final;
  void resize(u32 depth) final;
  void purge(const QpRings& qp) noexcept { path_.purge(ring_, qp); }

  Flush& flush() noexcept { return flush_; }

  /// Once the card is stopped: from now on, a poll that finds no entry flushes. Safe from any thread.
  void start_flushing() noexcept;

 protected:
  /// The family then gives the ring its entries, its record and its doorbell.
  Cq(Core& core, u32 depth, const CompletionPath& path);

  /// Has the card switch to a new ring of that size, and moves the waiting entries there.
  virtual void move_to_new_ring(u32 entries) = 0;

  /// From one entry to the next. Some cards pad them.
  [[nodiscard]] virtual u64 entry_stride() const noexcept { return entry_bytes; }

  [[nodiscard]] u32 index() const noexcept { return lease_.index(); }
  [[nodiscard]] u32 entries() const noexcept { return ring_.mask + 1; }

  /// The doorbell that arms a CQ which has an arm record.
  void ring_arm_doorbell(u32 sequence, Wake wake, u32 consumed) const noexcept;

  struct Ring : CompletionRing {
    Cq* owner = nullptr;
  };

  Ring ring_;
  Core& core_;

 private:
  static constexpr u32 entry_bytes = 32;

  static std::size_t poll_or_flush(detail::CompletionRing* ring, void* into, std::size_t room) noexcept;

  CompletionPath path_;
  NumberPool::Lease lease_;
  Flush flush_;
};

constexpr ArmCommand arm_command(Wake wake) {
  return wake == Wake::solicited ? ArmCommand::solicited : ArmCommand::any;
}

}  // namespace barehca::common
