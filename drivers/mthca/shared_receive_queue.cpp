#include "drivers/mthca/shared_receive_queue.hpp"

namespace barehca::mthca {

using layout::srq_context;
namespace op = layout::op;

Srq::Srq(Hca& hca, u32 pd, const SrqSizes& sizes)
    : hca_{hca},
      geometry_{srq_geometry(sizes, hca.card.limits)},
      ids_(geometry_.ring.slots),
      next_(geometry_.ring.slots),
      lease_{hca.srqs},
      backing_{hca.card.icm.srqc, lease_.index()},
      seat_{hca.seats},
      memory_{hca.translation, pd, geometry_.ring.bytes(), Access::none},
      owned_by_card_{hca.card.firmware,
                     {.opcode = op::sw2hw_srq, .modifier = number(), .input = prepare(pd)},
                     {.opcode = op::hw2sw_srq,
                      .modifier = number(),
                      .other_output = common::Output::discarded_mailbox}} {}

Image<layout::SrqContext> Srq::prepare(u32 pd) {
  const DoorbellSeat::Record record = seat_.claim(layout::RecordType::srq, number());
  ring_.path = shared_path(hca_.vector_code);
  ring_.slots = memory_.data();
  ring_.ids = ids_.data();
  ring_.next = next_.data();
  ring_.record = record.memory;
  ring_.mask = geometry_.ring.slots - 1;
  ring_.stride_shift = geometry_.ring.stride_shift;
  ring_.scatter = geometry_.granted.scatter;
  ring_.format();

  Image<layout::SrqContext> context;
  context.set(srq_context.srqn, number()).set(srq_context.pd, pd).set(srq_context.key, memory_.key());
  context.set(srq_context.log_entries, log2_up(geometry_.ring.slots));
  context.set(srq_context.log_stride_16, geometry_.ring.log_stride_16());
  context.set(srq_context.uar, seat_.uar()).set(srq_context.record, record.index);
  context.set(srq_context.eq, hca_.events.number());
  return context;
}

void Srq::arm(u32 limit) {
  hca_.card.firmware.run({.opcode = op::arm_srq, .modifier = number(), .immediate = limit});
}

u32 Srq::query_limit() {
  Image<layout::SrqContext> context;
  hca_.card.firmware.run({.opcode = op::query_srq, .modifier = number(), .output = context});
  return context.get(srq_context.limit);
}

}  // namespace barehca::mthca
