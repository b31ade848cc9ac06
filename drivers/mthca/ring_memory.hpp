// InfiniHost reaches its rings through a protection domain and a key, like any other memory.
#pragma once

#include "drivers/common/objects/core.hpp"
#include "drivers/mthca/layout/contexts.hpp"

namespace barehca::mthca {

/// Zeroed, and registered at address 0.
class RingMemory {
 public:
  RingMemory(common::Core& core, u32 pd, u64 bytes, Access access = Access::none)
      : buffer_{core.firmware.dma().allocate(bytes)},
        region_{core.translation, pd, common::ring_spec(*buffer_, access)} {}

  [[nodiscard]] u8* data() const noexcept { return buffer_->data(); }
  [[nodiscard]] Key key() const noexcept { return region_.key(); }

 private:
  std::unique_ptr<memory::Buffer> buffer_;
  common::Region region_;
};

/// For CQEs or EQEs, every one of them the card's.
std::unique_ptr<RingMemory> make_entry_ring(common::Core& core, u32 entries);

/// Copies an EQE and hands its slot back, if the card has written it.
std::optional<Image<common::Eqe>> take_event(const RingMemory& ring, u32 slot) noexcept;

/// What both modes put in a CQ's context.
Image<layout::CqContext> cq_context_for(const common::Core& core, const common::CompletionRing& ring,
                                        const RingMemory& memory, u32 eq, u32 uar);

/// RESIZE_CQ copies nothing: it returns the ring that the card now writes.
std::unique_ptr<RingMemory> switch_cq_ring(common::Core& core, u32 cqn, u32 entries);

/// Moves `count` waiting entries to the new ring, where the first is at counter `consumed`.
void move_entries(common::CompletionRing& ring, u32 count, const RingMemory& to, u32 entries,
                  u32 consumed) noexcept;

}  // namespace barehca::mthca
