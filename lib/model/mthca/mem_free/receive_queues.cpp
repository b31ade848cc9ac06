#include "lib/model/mthca/mem_free/receive_queues.hpp"

#include "lib/model/mthca/hca.hpp"
#include "lib/model/mthca/receive_wqe.hpp"

namespace barehca::model::mthca::mem_free {
namespace {

using transport::ReceiveRequest;
using transport::SegmentList;

/// WQEs that the record announces and the card has not taken.
u32 waiting(Card& card, const Record& record, u16 consumed, u32 most) {
  const auto posted = record.posted();
  if (!posted) return 0;
  const u16 count = *posted - consumed;
  if (count <= most) return count;
  card.report(hca_rules.ring_overrun, "announced {} receives where {} fit", count, most);
  return 0;
}

void read_receive(Hca& hca, const WorkRing& ring, u32 slot, u32 pd, WqeTag& tag, ReceiveRequest& request,
                  SegmentList& data) {
  std::array<u8, largest_wqe> buffer;
  const Bytes wqe{buffer.data(), ring.capacity()};
  if (!ring.read(slot, 0, wqe)) {
    request.fault = transport::Status::local_qp_operation;
    return;
  }
  tag.signalled = send_control.signalled.read(&wqe[WqeLink::size]);
  request.fault = read_scatter_list(hca, up_to_end_of_list(wqe), pd, data);
}

}  // namespace

ReceiveQueue::ReceiveQueue(Hca& hca, UarContexts& records, u32 qpn, const Image<Qpc>& context)
    : hca_{hca},
      pd_{context.get(qpc.pd)},
      ring_{hca,
            {.key = context.get(qpc.wqe_lkey),
             .pd = pd_,
             .start = u64{context.get(qpc.wqe_base_high)} << 32 | context.get(qpc.rq_base),
             .log_size = context.get(qpc.log_rq_size),
             .log_stride_units = context.get(qpc.log_rq_stride),
             .log_max_size = hca.profile.limits.get(dev_lim.log_max_qp_size),
             .max_descriptor = hca.profile.limits.get(dev_lim.max_receive_descriptor)}},
      record_{records, context.get(qpc.uar), context.get(qpc.rq_record), RecordType::rq, qpn} {
  record_.require_zero_counter();
}

/// The size in the link to the next WQE, or 0 if that link is broken.
u32 ReceiveQueue::declared_units() const {
  const auto link = ring_.read_link(consumed_ - 1);
  if (!link) return 0;
  const u32 units = link->get(wqe_link.units);
  if (ring_.target_of(*link) != ring_.slot_of(consumed_)) {
    hca_.card.report(rules.wqe_link, "linked to the receive WQE at {:#x} with [{}]",
                     ring_.address_of(consumed_), link->describe());
  } else if (units == 0 || units * wqe_unit > ring_.capacity()) {
    hca_.card.report(hca_rules.wqe_size, "declared a receive WQE of {} bytes where {} fit", units * wqe_unit,
                     ring_.capacity());
  } else {
    return units;
  }
  return 0;
}

bool ReceiveQueue::fetch(ReceiveRequest& request, SegmentList& data, bool flushing) {
  if (waiting(hca_.card, record_, consumed_, ring_.size()) == 0) return false;
  WqeTag tag{.address = ring_.address_of(consumed_),
             .units = static_cast<u8>(declared_units()),
             .is_last_slot = ring_.slot_of(consumed_ + 1) == 0};
  if (tag.units == 0) {
    request.fault = transport::Status::local_qp_operation;
  } else if (!flushing) {
    read_receive(hca_, ring_, consumed_, pd_, tag, request, data);
    // libmthca declares the entries that were asked for, and then allows all that fit the slot.
    if (data.segments.size() >= tag.units) {
      hca_.card.report(rules.wqe_list_end, "posted {} scatter entries in a WQE declared to hold {}",
                       data.segments.size(), tag.units - 1);
    }
  }
  request.tag = tag.packed();
  ++consumed_;
  return true;
}

Srq::Srq(Hca& hca, UarContexts& records, u32 number, const Image<Srqc>& context)
    : SharedReceiveQueue{number, context.get(srqc.pd)},
      hca_{hca},
      context_{context},
      ring_{hca,
            {.key = context.get(srqc.lkey),
             .pd = pd(),
             .start = context.get(srqc.first_wqe),
             .log_size = context.get(srqc.log_size),
             .log_stride_units = context.get(srqc.log_stride),
             // Linux offers the full limit, and adds the spare WQE to it.
             .log_max_size = hca.profile.limits.get(dev_lim.log_max_srq_size) + 1,
             .max_descriptor = hca.profile.limits.get(dev_lim.max_receive_descriptor)}},
      record_{records, context.get(srqc.uar), context.get(srqc.record), RecordType::srq, number},
      place_{hca.memory, hca.tables.srqs.entry(number), "an SRQ context"} {
  hca.check_pd(pd());
  hca.check_field(context.get(srqc.srqn) == number, srqc.srqn, context.get(srqc.srqn));
  for (const auto& field : {srqc.state, srqc.wqe_counter}) {
    hca.check_field(context.get(field) == 0, field, context.get(field));
  }
  place_.store(context.bytes);
}

u32 Srq::available() const { return waiting(hca_.card, record_, consumed_, ring_.size() - 1); }

void Srq::follow_link() {
  const u32 slot = *std::exchange(next_slot_, std::nullopt);
  const auto link = ring_.read_link(slot);
  if (!link) return;
  const auto target = ring_.target_of(*link);
  if (target && target != slot && link->get(wqe_link.opcode) == receive_link_marker &&
      link->get(wqe_link.units) == 0) {
    next_slot_ = target;
  } else {
    hca_.card.report(rules.srq_link, "posted slot {} of SRQ {:#x} with the link [{}]", slot, number(),
                     link->describe());
  }
}

bool Srq::fetch(ReceiveRequest& request, SegmentList& data) {
  const u32 count = next_slot_ ? available() : 0;
  if (count == 0) return false;
  WqeTag tag{.address = ring_.address_of(*next_slot_), .units = static_cast<u8>(ring_.capacity() / wqe_unit)};
  read_receive(hca_, ring_, *next_slot_, pd(), tag, request, data);
  request.tag = tag.packed();
  follow_link();
  ++consumed_;
  if (count - 1 < context_.get(srqc.limit)) {
    context_.set(srqc.limit, 0);
    hca_.events.post_late(hca_.events.about(EventType::srq_limit, number()));
  }
  return true;
}

void Srq::arm(const Command& command) {
  if (command.input >= ring_.size()) {
    refuse(hca_.card, firmware_rules.command_parameter, "set a limit of {} on an SRQ that holds {}",
           command.input, ring_.size() - 1);
  }
  place_.store(context_.set(srqc.limit, command.input).bytes);
}

void Srq::query(const Command& command) {
  place_.verify();
  command.reply(context_.set(srqc.wqe_count, available()).set(srqc.wqe_counter, consumed_).bytes);
}

void Srq::close(const Command& command) {
  place_.erase();
  command.reply(context_.set(srqc.wqe_counter, consumed_).bytes);
}

}  // namespace barehca::model::mthca::mem_free
