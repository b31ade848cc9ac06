#include "drivers/mthca/completion_queue.hpp"

#include "lib/base/fail.hpp"

namespace barehca::mthca {
namespace {

using layout::cq_context;
using layout::RecordType;
namespace op = layout::op;

constexpr u8 resize_without_copying = 1;

u32 entries_for(u32 depth) { return std::bit_ceil(std::max(depth, 1U) + 1); }

}  // namespace

Cq::Cq(Hca& hca, u32 depth)
    : hca_{hca},
      lease_{hca.cqs},
      backing_{hca.card.icm.cqc, lease_.index()},
      seat_{hca.seats},
      arm_record_{seat_.claim(RecordType::cq_arm, number())},
      doorbell_{seat_.doorbell(layout::CqDoorbell::uar_offset)},
      memory_{make_entry_ring(hca.translation, hca.own_pd.number(), entries_for(depth))},
      owned_by_card_{
          hca.card.firmware,
          {.opcode = op::sw2hw_cq, .modifier = number(), .input = prepare(entries_for(depth))},
          {.opcode = op::hw2sw_cq, .modifier = number(), .other_output = common::Output::discarded_mailbox}} {
}

Image<layout::CqContext> Cq::prepare(u32 entries) {
  const DoorbellSeat::Record consumer = seat_.claim(RecordType::cq_consumer, number());
  ring_.poll = poll_path(hca_.vector_code);
  ring_.entries = memory_->data();
  ring_.record = consumer.memory;
  ring_.mask = entries - 1;
  ring_.qps = hca_.qp_rings.data();
  ring_.qp_mask = static_cast<u32>(hca_.qp_rings.size() - 1);
  hca_.events.start_arm_sequence(number());

  Image<layout::CqContext> context;
  context.set(cq_context.cqn, number()).set(cq_context.log_entries, log2_up(entries));
  context.set(cq_context.translate, true)
      .set(cq_context.pd, hca_.own_pd.number())
      .set(cq_context.key, memory_->key());
  context.set(cq_context.completion_eq, hca_.events.number()).set(cq_context.error_eq, hca_.events.number());
  context.set(cq_context.uar, seat_.uar());
  context.set(cq_context.consumer_record, consumer.index).set(cq_context.arm_record, arm_record_.index);
  return context;
}

void Cq::arm(Wake wake) noexcept {
  using layout::cq_doorbell;
  using layout::record;
  const u32 sequence = hca_.events.arm_sequence(number());
  const auto command = wake == Wake::solicited ? layout::ArmCommand::solicited : layout::ArmCommand::any;
  store_once<u64>(arm_record_.memory,
                  big_endian(record.counter.place(ring_.consumed) << 32 | record.queue.place(number()) |
                             record.type.place(RecordType::cq_arm) | record.arm_sequence.place(sequence) |
                             record.arm_command.place(command)));
  std::ignore =
      doorbell_.ring<u64>(cq_doorbell.sequence.place(sequence) | cq_doorbell.command.place(command) |
                          cq_doorbell.cqn.place(number()) | cq_doorbell.consumed.place(ring_.consumed));
}

// More may arrive before the card switches, so it too can refuse.
void Cq::resize(u32 depth) {
  if (const u32 waiting = ring_.waiting(); waiting > depth) {
    fail(std::errc::invalid_argument,
         "{} completions are waiting, which a depth of {} cannot hold; poll them first", waiting, depth);
  }
  const u32 entries = entries_for(depth);
  if (entries == ring_.mask + 1) return;
  std::unique_ptr<RingMemory> memory = make_entry_ring(hca_.translation, hca_.own_pd.number(), entries);
  Image<layout::CqContext> context;
  context.set(cq_context.log_entries, log2_up(entries)).set(cq_context.key, memory->key());
  hca_.card.firmware.run({.opcode = op::resize_cq,
                          .modifier = number(),
                          .opcode_modifier = resize_without_copying,
                          .input = context});
  ring_.move_to(memory->data(), entries - 1);
  memory_ = std::move(memory);
}

}  // namespace barehca::mthca
