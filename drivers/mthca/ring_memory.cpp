#include "drivers/mthca/ring_memory.hpp"

#include "drivers/mthca/layout/rings.hpp"

namespace barehca::mthca {

using layout::cq_context;
using layout::Cqe;

std::unique_ptr<RingMemory> make_entry_ring(common::Core& core, u32 entries) {
  static_assert(Cqe::size == common::Eqe::size);
  auto ring =
      std::make_unique<RingMemory>(core, core.own_pd.number(), u64{entries} * Cqe::size, Access::local_write);
  for (u64 entry = 0; entry < entries; ++entry)
    ring->data()[entry * Cqe::size + layout::owner_byte] = layout::owned_by_card;
  return ring;
}

std::optional<Image<common::Eqe>> take_event(const RingMemory& ring, u32 slot) noexcept {
  u8* const entry = ring.data() + u64{slot} * common::Eqe::size;
  if ((load_once<u8>(entry + layout::owner_byte) & layout::owned_by_card) != 0) return {};
  barrier<Order::owner_before_contents>();
  const auto image = Image<common::Eqe>::from(entry);
  barrier<Order::contents_before_handback>();
  store_once<u8>(entry + layout::owner_byte, layout::owned_by_card);
  return image;
}

Image<layout::CqContext> cq_context_for(const common::Core& core, const common::CompletionRing& ring,
                                        const RingMemory& memory, u32 eq, u32 uar) {
  Image<layout::CqContext> context;
  context.set(cq_context.cqn, ring.cqn)
      .set(cq_context.log_entries, log2_up(ring.mask + 1))
      .set(cq_context.uar, uar);
  context.set(cq_context.translate, true)
      .set(cq_context.pd, core.own_pd.number())
      .set(cq_context.key, memory.key());
  return context.set(cq_context.completion_eq, eq).set(cq_context.error_eq, eq);
}

std::unique_ptr<RingMemory> switch_cq_ring(common::Core& core, u32 cqn, u32 entries) {
  constexpr u8 without_copying = 1;
  std::unique_ptr<RingMemory> memory = make_entry_ring(core, entries);
  Image<layout::CqContext> context;
  context.set(cq_context.log_entries, log2_up(entries)).set(cq_context.key, memory->key());
  core.firmware.run({.opcode = common::op::resize_cq,
                     .modifier = cqn,
                     .opcode_modifier = without_copying,
                     .input = context});
  return memory;
}

void move_entries(common::CompletionRing& ring, u32 count, const RingMemory& to, u32 entries,
                  u32 consumed) noexcept {
  for (u32 i = 0; i < std::min(count, entries - 1); ++i) {
    std::memcpy(to.data() + u64{(consumed + i) % entries} * Cqe::size,
                ring.entries + u64{(ring.consumed + i) & ring.mask} * Cqe::size, Cqe::size);
  }
  ring.entries = to.data();
  ring.mask = entries - 1;
  ring.consumed = consumed;
}

}  // namespace barehca::mthca
