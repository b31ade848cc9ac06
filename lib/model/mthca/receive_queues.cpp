#include "lib/model/mthca/receive_queues.hpp"

#include "lib/model/mthca/hca.hpp"

namespace barehca::model::mthca {
namespace {

using transport::ReceiveRequest;
using transport::SegmentList;

constexpr u32 srq_link_marker = 1;

/// WQEs that the record announces and the card has not taken.
u32 waiting(Card& card, const Record& record, u16 consumed, u32 most) {
  const auto posted = record.posted();
  if (!posted) return 0;
  const u16 count = *posted - consumed;
  if (count <= most) return count;
  card.report(hca_rules.ring_overrun, "announced {} receives where {} fit", count, most);
  return 0;
}

/// Every entry is checked, used or not, so that one left from the ring's last lap is noticed.
transport::Status read_scatter_list(Hca& hca, ConstBytes wqe, u32 pd, SegmentList& data) {
  for (u32 at = wqe_unit; at < wqe.size(); at += DataSegment::size) {
    const auto entry = Image<DataSegment>::from(&wqe[at]);
    const transport::MemoryAccess access{entry.get(data_segment.lkey), pd, entry.get(data_segment.address),
                                         entry.get(data_segment.length), transport::Right::local_write};
    if (access.key == end_of_list_key) break;
    if (entry.get(data_segment.is_inline)) {
      hca.card.report(hca_rules.wqe_segments, "posted a receive with an inline segment");
      return transport::Status::local_qp_operation;
    }
    if (access.length == 0) {
      hca.card.report(hca_rules.wqe_zero_length, "posted a receive whose entry {} is [{}]", at / wqe_unit - 1,
                      entry.describe());
      continue;
    }
    if (!hca.regions.allows(access)) return transport::Status::local_protection;
    data.add(access.address, access.length, access.key);
  }
  return transport::Status::success;
}

void read_receive(Hca& hca, const WorkRing& ring, u32 slot, u32 pd, WqeTag& tag, ReceiveRequest& request,
                  SegmentList& data) {
  std::array<u8, WorkRing::largest_wqe> buffer;
  const Bytes wqe{buffer.data(), ring.capacity()};
  if (!ring.read(slot, 0, wqe)) {
    request.fault = transport::Status::local_qp_operation;
    return;
  }
  tag.signalled = send_control.signalled.read(&wqe[WqeLink::size]);
  request.fault = read_scatter_list(hca, wqe, pd, data);
}

}  // namespace

ReceiveQueue::ReceiveQueue(Hca& hca, u32 qpn, const Image<Qpc>& context)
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
      record_{hca, context.get(qpc.uar), context.get(qpc.rq_record), RecordType::rq, qpn} {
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

SharedReceiveQueue::SharedReceiveQueue(Hca& hca, u32 number, const Image<Srqc>& context)
    : hca_{hca},
      number_{number},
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
      record_{hca, context.get(srqc.uar), context.get(srqc.record), RecordType::srq, number},
      place_{hca.icm, hca.tables.srqs.entry(number), "an SRQ context"} {
  hca.check_pd(pd());
  hca.check_field(context.get(srqc.srqn) == number, srqc.srqn, context.get(srqc.srqn));
  for (const auto& field : {srqc.state, srqc.wqe_counter}) {
    hca.check_field(context.get(field) == 0, field, context.get(field));
  }
  place_.store(context.bytes);
}

u32 SharedReceiveQueue::available() const { return waiting(hca_.card, record_, consumed_, ring_.size() - 1); }

void SharedReceiveQueue::follow_link() {
  const u32 slot = *std::exchange(next_slot_, std::nullopt);
  const auto link = ring_.read_link(slot);
  if (!link) return;
  const auto target = ring_.target_of(*link);
  if (target && target != slot && link->get(wqe_link.opcode) == srq_link_marker &&
      link->get(wqe_link.units) == 0) {
    next_slot_ = target;
  } else {
    hca_.card.report(rules.srq_link, "posted slot {} of SRQ {:#x} with the link [{}]", slot, number_,
                     link->describe());
  }
}

bool SharedReceiveQueue::fetch(ReceiveRequest& request, SegmentList& data) {
  const u32 count = next_slot_ ? available() : 0;
  if (count == 0) return false;
  WqeTag tag{.address = ring_.address_of(*next_slot_), .units = static_cast<u8>(ring_.capacity() / wqe_unit)};
  read_receive(hca_, ring_, *next_slot_, pd(), tag, request, data);
  request.tag = tag.packed();
  follow_link();
  ++consumed_;
  if (count - 1 < context_.get(srqc.limit)) {
    context_.set(srqc.limit, 0);
    hca_.events.post_late(hca_.events.about(EventType::srq_limit, number_));
  }
  return true;
}

void SharedReceiveQueue::arm(const Command& command) {
  if (command.input >= ring_.size()) {
    refuse(hca_.card, firmware_rules.command_parameter, "set a limit of {} on an SRQ that holds {}",
           command.input, ring_.size() - 1);
  }
  place_.store(context_.set(srqc.limit, command.input).bytes);
}

void SharedReceiveQueue::query(const Command& command) {
  place_.verify();
  command.reply(context_.set(srqc.wqe_count, available()).set(srqc.wqe_counter, consumed_).bytes);
}

void SharedReceiveQueue::close(const Command& command) {
  place_.erase();
  command.reply(context_.set(srqc.wqe_counter, consumed_).bytes);
}

}  // namespace barehca::model::mthca
