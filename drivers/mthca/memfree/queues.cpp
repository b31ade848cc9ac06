// The queues of a mem-free card: each holds its contexts in ICM, and has doorbell records.
#include "drivers/common/objects/adapter.hpp"
#include "drivers/mthca/memfree/hca.hpp"
#include "drivers/mthca/modes.hpp"
#include "drivers/mthca/paths.hpp"
#include "drivers/mthca/queue_pair.hpp"

namespace barehca::mthca::memfree {
namespace {

using common::IcmTable;
using layout::RecordType;
namespace op = layout::op;

class Cq final : public common::Cq {
 public:
  Cq(Hca& hca, u32 depth)
      : common::Cq{hca.core, depth, completion_path(hca.core.vector_code)},
        backing_{hca.card.icm.cqc, index()},
        seat_{hca.seats},
        arm_record_{seat_.claim(RecordType::cq_arm, number())},
        memory_{make_entry_ring(core_, entries())},
        owned_by_card_{core_.firmware,
                       {.opcode = op::sw2hw_cq, .modifier = number(), .input = prepare(hca.events.number())},
                       common::take_back(op::hw2sw_cq, number())} {}

  void arm(Wake wake) noexcept override {
    using layout::record;
    const u32 sequence = core_.arm_sequences.current(number());
    store_once<u64>(arm_record_.memory,
                    big_endian(record.counter.place(ring_.consumed) << 32 | record.queue.place(number()) |
                               record.type.place(RecordType::cq_arm) | record.arm_sequence.place(sequence) |
                               record.arm_command.place(common::arm_command(wake))));
    ring_arm_doorbell(sequence, wake, ring_.consumed);
  }

 private:
  Image<layout::CqContext> prepare(u32 eq) {
    const DoorbellSeat::Record consumer = seat_.claim(RecordType::cq_consumer, number());
    ring_.entries = memory_->data();
    ring_.record = consumer.memory;
    ring_.doorbell = seat_.doorbell(common::CqDoorbell::uar_offset);
    return cq_context_for(core_, ring_, *memory_, eq, seat_.uar())
        .set(layout::cq_context.consumer_record, consumer.index)
        .set(layout::cq_context.arm_record, arm_record_.index);
  }

  // The card's counter just carries on.
  void move_to_new_ring(u32 new_entries) override {
    std::unique_ptr<RingMemory> memory = switch_cq_ring(core_, number(), new_entries);
    move_entries(ring_, waiting(), *memory, new_entries, ring_.consumed);
    memory_ = std::move(memory);
  }

  IcmTable::Hold backing_;
  DoorbellSeat seat_;
  DoorbellSeat::Record arm_record_;
  std::unique_ptr<RingMemory> memory_;
  common::Entered owned_by_card_;
};

class Srq final : public common::Srq {
 public:
  Srq(Hca& hca, u32 pd, const SrqSizes& sizes)
      : common::Srq{hca.core, common::srq_geometry(sizes, hca.card.limits)},
        backing_{hca.card.icm.srqc, number()},
        seat_{hca.seats},
        memory_{core_, pd, geometry_.ring.bytes()},
        owned_by_card_{hand_over(prepare(pd, hca.events.number()))} {}

  u32 query_limit() override { return query_limit_in(layout::srq_context); }

 private:
  Image<layout::SrqContext> prepare(u32 pd, u32 eq) {
    using layout::srq_context;
    const DoorbellSeat::Record record = seat_.claim(RecordType::srq, number());
    ring_.path = common::shared_path(core_.vector_code);
    ring_.slots = memory_.data();
    ring_.record = record.memory;
    ring_.link_shift = ring_.stride_shift;
    ring_.link_bits = layout::receive_link_bit;
    ring_.format(geometry_.granted.depth);

    Image<layout::SrqContext> context;
    context.set(srq_context.srqn, number()).set(srq_context.pd, pd).set(srq_context.key, memory_.key());
    context.set(srq_context.log_entries, log2_up(geometry_.ring.slots));
    context.set(srq_context.log_stride_16, geometry_.ring.log_stride_16());
    return context.set(srq_context.uar, seat_.uar())
        .set(srq_context.record, record.index)
        .set(srq_context.eq, eq);
  }

  IcmTable::Hold backing_;
  DoorbellSeat seat_;
  RingMemory memory_;
  common::Entered owned_by_card_;
};

class Qp final : public mthca::Qp {
 public:
  Qp(Hca& hca, const provider::QpSpec& spec)
      : mthca::Qp{hca.core, spec, hca.card.limits, hca.card.plan},
        context_{hca.card.icm.qpc, index()},
        extended_context_{hca.card.icm.eqpc, index()},
        read_buffers_{hca.card.icm.rdb, index()},
        seat_{hca.seats},
        send_record_{seat_.claim(RecordType::send, value_of(number()))},
        receive_record_{seat_.claim(RecordType::receive, value_of(number()))} {
    rings_.send.record = send_record_.memory;
    rings_.send.doorbell = seat_.doorbell(layout::SendDoorbell::uar_offset);
    rings_.send.doorbell_qpn = layout::send_doorbell.qpn.place(number());
    rings_.receive.record = receive_record_.memory;
    start(memory_.data(), send_path(transport(), core_.vector_code), common::receive_path(core_.vector_code));
  }

  ~Qp() override { stop(); }

 private:
  void format_rings() noexcept override {
    format(rings_.send);
    format(rings_.receive);
  }

  void put_packet(const provider::RawPacket& packet) noexcept override {
    memfree::put_packet(rings_.send, packet, kind_ == provider::QpKind::smi);
  }

  void put_mode_fields(Image<layout::QpMailbox>& mailbox, u32 schedule_queue) const override {
    using layout::qp_mailbox;
    put_ring_shapes(qp_mailbox, mailbox);
    mailbox.set(qp_mailbox.uar, seat_.uar()).set(qp_mailbox.schedule_queue, schedule_queue);
    mailbox.set(qp_mailbox.send_ring_offset, geometry_.send.offset);
    mailbox.set(qp_mailbox.send_record, send_record_.index)
        .set(qp_mailbox.receive_record, receive_record_.index);
  }

  IcmTable::Hold context_, extended_context_, read_buffers_;
  DoorbellSeat seat_;
  DoorbellSeat::Record send_record_, receive_record_;
};

}  // namespace

std::unique_ptr<provider::Adapter> open(pci::Function& function, memory::DmaSpace& dma,
                                        const provider::CardType& type, const Chip& chip,
                                        const DeviceOptions& options) {
  return std::make_unique<common::Adapter<Hca, common::Pd, common::InlineAh, Cq, Srq, Qp>>(
      type, function, dma, chip, options);
}

}  // namespace barehca::mthca::memfree
