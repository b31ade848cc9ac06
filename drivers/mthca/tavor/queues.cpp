// The queues of a card in Tavor mode: everything that software does to them, it tells by a doorbell.
#include "drivers/common/objects/adapter.hpp"
#include "drivers/mthca/layout/tavor.hpp"
#include "drivers/mthca/modes.hpp"
#include "drivers/mthca/paths.hpp"
#include "drivers/mthca/queue_pair.hpp"
#include "drivers/mthca/tavor/address_pool.hpp"

namespace barehca::mthca::tavor {
namespace {

using layout::tavor::receive_doorbell;
using layout::tavor::ReceiveDoorbell;
namespace op = layout::op;

class Cq final : public common::Cq {
 public:
  Cq(Hca& hca, u32 depth)
      : common::Cq{hca.core, depth, completion_path(hca.core.vector_code)},
        memory_{make_entry_ring(core_, entries())},
        owned_by_card_{
            core_.firmware,
            {.opcode = op::sw2hw_cq,
             .modifier = number(),
             .input = cq_context_for(core_, ring_, *memory_, hca.events.number(), hca.uar.number())},
            common::take_back(op::hw2sw_cq, number())} {
    ring_.entries = memory_->data();
    ring_.doorbell = hca.uar.doorbell(common::CqDoorbell::uar_offset);
  }

  void arm(Wake wake) noexcept override {
    using layout::tavor::CqCommand;
    constexpr u32 from_the_last_consumed = ~0U;
    ring_.doorbell.ring<u64>(
        layout::tavor::command_for(wake == Wake::solicited ? CqCommand::arm_solicited : CqCommand::arm_any,
                                   number(), from_the_last_consumed));
  }

 private:
  // The card's counter wraps at the ring's size, and carries on from there.
  void move_to_new_ring(u32 new_entries) override {
    std::unique_ptr<RingMemory> memory = switch_cq_ring(core_, number(), new_entries);
    const u32 count = waiting();
    move_entries(ring_, count, *memory, new_entries, ((ring_.consumed + count) & ring_.mask) - count);
    memory_ = std::move(memory);
  }

  std::unique_ptr<RingMemory> memory_;
  common::Entered owned_by_card_;
};

class Srq final : public common::Srq {
 public:
  Srq(Hca& hca, u32 pd, const SrqSizes& sizes)
      : common::Srq{hca.core, exact_geometry(sizes, hca.limits)},
        memory_{core_, pd, geometry_.ring.bytes()},
        owned_by_card_{hand_over(prepare(pd, hca.uar))} {}

  u32 query_limit() override { return query_limit_in(layout::tavor::srq_context); }

 private:
  static common::SrqGeometry exact_geometry(const SrqSizes& sizes, const CardLimits& limits) {
    common::SrqGeometry geometry = common::srq_geometry(sizes, limits);
    geometry.granted.depth = std::max(sizes.depth, 1U);
    return geometry;
  }

  Image<layout::tavor::SrqContext> prepare(u32 pd, const Uar& uar) {
    using layout::tavor::srq_context;
    ring_.path = shared_path(core_.vector_code);
    ring_.slots = memory_.data();
    ring_.link_shift = ring_.stride_shift;
    ring_.link_bits = layout::receive_link_bit;
    ring_.doorbell = uar.doorbell(ReceiveDoorbell::uar_offset);
    ring_.doorbell_srqn = receive_doorbell.queue.place(number());
    ring_.format(geometry_.granted.depth);

    Image<layout::tavor::SrqContext> context;
    context.set(srq_context.wqe_segments, 1U << geometry_.ring.log_stride_16());
    return context.set(srq_context.pd, pd)
        .set(srq_context.key, memory_.key())
        .set(srq_context.uar, uar.number());
  }

  RingMemory memory_;
  common::Entered owned_by_card_;
};

class Qp final : public mthca::Qp {
 public:
  Qp(Hca& hca, const provider::QpSpec& spec)
      : mthca::Qp{hca.core, spec, hca.limits, hca.plan}, uar_{hca.uar.number()} {
    rings_.send.doorbell = hca.uar.doorbell(layout::SendDoorbell::uar_offset);
    rings_.send.doorbell_qpn = layout::send_doorbell.qpn.place(number());
    rings_.receive.doorbell = hca.uar.doorbell(ReceiveDoorbell::uar_offset);
    rings_.receive.doorbell_qpn = receive_doorbell.queue.place(value_of(number()));
    start(memory_.data(), send_path(transport(), core_.vector_code), receive_path(core_.vector_code));
  }

  ~Qp() override { stop(); }

 private:
  void format_rings() noexcept override {
    format(rings_.send);
    format(rings_.receive);
  }

  void put_packet(const provider::RawPacket& packet) noexcept override {
    tavor::put_packet(rings_.send, packet, kind_ == provider::QpKind::smi);
  }

  void put_mode_fields(Image<layout::QpMailbox>& mailbox, u32 schedule_queue) const override {
    mailbox.set(layout::qp_mailbox.uar, uar_).set(layout::qp_mailbox.tavor_schedule_queue, schedule_queue);
  }

  u32 uar_;
};

}  // namespace

std::unique_ptr<provider::Adapter> open(pci::Function& function, memory::DmaSpace& dma,
                                        const provider::CardType& type, const Chip& chip,
                                        const DeviceOptions& options) {
  return std::make_unique<common::Adapter<Hca, Pd, Ah, Cq, Srq, Qp>>(type, function, dma, chip, options);
}

}  // namespace barehca::mthca::tavor
