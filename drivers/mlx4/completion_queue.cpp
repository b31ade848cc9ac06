#include "drivers/mlx4/completion_queue.hpp"

#include "drivers/mlx4/paths.hpp"

namespace barehca::mlx4 {
namespace {

constexpr u32 lap_factor_of(u32 entries) { return (1U << 31) / entries; }

}  // namespace

using layout::cq_context;
using layout::cqe;
using layout::Cqe;
using layout::lap_of;
namespace op = layout::op;

Cq::Cq(Hca& hca, u32 depth)
    : common::Cq{hca.core, depth, completion_path(hca.card.limits.cqe_bytes, hca.core.vector_code)},
      cqe_bytes_{hca.card.limits.cqe_bytes},
      context_{hca.card.icm.cqc, index()},
      cmpt_{hca.card.icm.cq_cmpt, index()},
      record_{hca.records},
      memory_{make_ring(entries(), 0)},
      owned_by_card_{core_.firmware,
                     {.opcode = op::sw2hw_cq, .modifier = number(), .input = prepare(hca)},
                     common::take_back(op::hw2sw_cq, number())} {}

u8* Cq::first_cqe(const RingMemory& memory) const noexcept { return memory.data() + cqe_bytes_ - Cqe::size; }

// Firmware is thought to do this too, but nothing documents it.
std::unique_ptr<RingMemory> Cq::make_ring(u32 size, u32 next_counter) const {
  auto memory = std::make_unique<RingMemory>(core_, size * cqe_bytes_);
  for (u32 counter = next_counter; counter != next_counter + size; ++counter) {
    first_cqe(*memory)[counter % size * cqe_bytes_ + layout::owner_byte] = lap_of(counter + size, size);
  }
  return memory;
}

Image<layout::CqContext> Cq::prepare(const Hca& hca) {
  ring_.entries = first_cqe(*memory_);
  ring_.lap_factor = lap_factor_of(ring_.mask + 1);
  ring_.record = record_.data();
  ring_.doorbell = hca.doorbell(common::CqDoorbell::uar_offset);
  Image<layout::CqContext> context;
  memory_->put_into(cq_context, context);
  context.set(cq_context.log_entries, log2_up(entries())).set(cq_context.record, record_.iova());
  return context.set(cq_context.uar, hca.uar()).set(cq_context.eq, hca.events.number());
}

void Cq::arm(Wake wake) noexcept {
  using layout::cq_record;
  const u32 sequence = core_.arm_sequences.current(number());
  const auto consumed = static_cast<u32>(ring_.consumed & cq_record.arm_consumed.mask());
  const u64 word = cq_record.arm_sequence.place(sequence) |
                   cq_record.arm_command.place(common::arm_command(wake)) | consumed;
  store_once<u32>(record_.data() + cq_record.arm_command.offset, big_endian(static_cast<u32>(word)));
  ring_arm_doorbell(sequence, wake, consumed);
}

// The card ends the old ring with a marker, which takes a count of its own. So the waiting entries move up
// by one, to lie just before the card's next.
void Cq::move_to_new_ring(u32 new_entries) {
  constexpr u8 change_size = 0;
  std::unique_ptr<RingMemory> memory = make_ring(new_entries, ring_.consumed + 1);
  Image<layout::CqContext> context;
  memory->put_into(cq_context, context);
  context.set(cq_context.log_entries, log2_up(new_entries));
  core_.firmware.run(
      {.opcode = op::modify_cq, .modifier = number(), .opcode_modifier = change_size, .input = context});

  for (u32 counter = ring_.consumed;; ++counter) {
    auto entry = Image<Cqe>::from(ring_.entries + (counter & ring_.mask) * cqe_bytes_);
    if (entry.get(cqe.lap) != (lap_of(counter, entries()) != 0)) {
      core_.firmware.stop("it resized a CQ without ending the old ring");
      break;
    }
    if (entry.get(cqe.opcode) == Cqe::resized) break;
    entry.set(cqe.lap, lap_of(counter + 1, new_entries) != 0)
        .copy_to(first_cqe(*memory) + (counter + 1) % new_entries * cqe_bytes_);
  }
  ring_.entries = first_cqe(*memory);
  ring_.mask = new_entries - 1;
  ring_.lap_factor = lap_factor_of(new_entries);
  store_once<u32>(ring_.record,
                  big_endian(static_cast<u32>(++ring_.consumed & layout::cq_record.consumed.mask())));
  memory_ = std::move(memory);
}

}  // namespace barehca::mlx4
