#include "lib/model/mlx4/receive_queues.hpp"

#include "lib/model/mlx4/hca.hpp"

namespace barehca::model::mlx4 {
namespace {

using transport::ReceiveRequest;
using transport::SegmentList;

/// WQEs that the record announces and the card has not taken.
u32 waiting(Card& card, const Record<ReceiveRecord>& record, u16 consumed, u32 most) {
  const auto content = record.read();
  if (!content) return 0;
  if (content->get(receive_record.reserved) != 0) {
    card.report(rules.record_counter, "wrote [{}] to a receive record", content->describe());
    return 0;
  }
  const u16 count = content->get(receive_record.posted) - consumed;
  if (count <= most) return count;
  card.report(hca_rules.ring_overrun, "announced {} receives where {} fit", count, most);
  return 0;
}

/// Every entry is checked, used or not, so that one left from the ring's last lap is noticed.
transport::Status read_scatter_list(Hca& hca, ConstBytes list, u32 pd, SegmentList& data) {
  for (u32 at = 0; at < list.size(); at += DataSegment::size) {
    const auto entry = Image<DataSegment>::from(&list[at]);
    const transport::MemoryAccess access{entry.get(data_segment.lkey), pd, entry.get(data_segment.address),
                                         entry.get(data_segment.length), transport::Right::local_write};
    if (access.key == end_of_list_key) break;
    if (entry.get(data_segment.is_inline)) {
      hca.card.report(hca_rules.wqe_segments, "posted a receive with an inline segment");
      return transport::Status::local_qp_operation;
    }
    if (access.length == 0) {
      hca.card.report(hca_rules.wqe_zero_length, "posted a receive whose entry {} is [{}]",
                      at / DataSegment::size, entry.describe());
      continue;
    }
    if (!hca.regions.allows(access)) return transport::Status::local_protection;
    data.add(access.address, access.length, access.key);
  }
  return transport::Status::success;
}

}  // namespace

ReceiveQueue::ReceiveQueue(Hca& hca, const Buffer& buffer, const WorkRing& ring, const Image<Qpc>& context)
    : hca_{hca},
      buffer_{buffer},
      ring_{ring},
      pd_{context.get(qpc.pd)},
      record_{hca.card, hca.record_words, context.get(qpc.record)} {}

bool ReceiveQueue::fetch(ReceiveRequest& request, SegmentList& data, bool flushing) {
  if (waiting(hca_.card, record_, consumed_, ring_.size) == 0) return false;
  request.tag = consumed_++;
  if (flushing) return true;
  std::array<u8, WorkRing::largest_stride> copy;
  const Bytes wqe{copy.data(), ring_.stride};
  request.fault = buffer_.read(ring_.offset_of(request.tag), wqe) ? read_scatter_list(hca_, wqe, pd_, data)
                                                                  : transport::Status::local_qp_operation;
  return true;
}

SharedReceiveQueue::SharedReceiveQueue(Hca& hca, u32 number, const Command& command)
    : hca_{hca},
      number_{number},
      context_{command.input_block<Srqc>()},
      entries_{hca.icm, hca.tables.srqs, number},
      ring_{hca.card,
            context_.get(srqc.log_size),
            context_.get(srqc.log_stride),
            {.log_max_size = hca.profile.limits.get(dev_cap.log_max_srq_size),
             .min_stride = SrqLink::size + DataSegment::size,
             .max_descriptor = hca.profile.limits.get(dev_cap.max_receive_descriptor)}},
      buffer_{hca, work_buffer(context_.get(srqc.mtt_offset), context_.get(srqc.log_page_size),
                               context_.get(srqc.page_offset), ring_.bytes())},
      record_{hca.card, hca.record_words, context_.get(srqc.record)} {
  hca.check_pd(pd());
  hca.check_field(context_.get(srqc.srqn) == number, srqc.srqn, context_.get(srqc.srqn));
  hca.require_zero(context_, srqc.state, srqc.wqe_count, srqc.wqe_counter);
  entries_.store(context_.bytes);
}

u32 SharedReceiveQueue::available() const { return waiting(hca_.card, record_, consumed_, ring_.size - 1); }

std::optional<u32> SharedReceiveQueue::follow_link(u32 slot, ConstBytes wqe) const {
  const u32 next = srq_link.next.read(wqe.data());
  if (next != slot && next < ring_.size) return next;
  hca_.card.report(rules.srq_link, "linked slot {} of SRQ {:#x} to slot {} of {}", slot, number_, next,
                   ring_.size);
  return {};
}

bool SharedReceiveQueue::fetch(ReceiveRequest& request, SegmentList& data) {
  const u32 count = next_slot_ ? available() : 0;
  if (count == 0) return false;
  const u32 slot = *std::exchange(next_slot_, std::nullopt);
  request.tag = slot;
  request.fault = transport::Status::local_qp_operation;
  std::array<u8, WorkRing::largest_stride> copy;
  if (const Bytes wqe{copy.data(), ring_.stride}; buffer_.read(ring_.offset_of(slot), wqe)) {
    request.fault = read_scatter_list(hca_, wqe.subspan(SrqLink::size), pd(), data);
    next_slot_ = follow_link(slot, wqe);
  }
  ++consumed_;
  if (count - 1 < context_.get(srqc.limit)) {
    context_.set(srqc.limit, 0);
    hca_.events.post_late(hca_.events.about(EventType::srq_limit, number_));
  }
  return true;
}

void SharedReceiveQueue::arm(const Command& command) {
  if (command.input >= ring_.size) {
    refuse(hca_.card, firmware_rules.command_parameter, "set a limit of {} on an SRQ that holds {}",
           command.input, ring_.size - 1);
  }
  entries_.store(context_.set(srqc.limit, command.input).bytes);
}

void SharedReceiveQueue::query(const Command& command) {
  entries_.verify();
  command.reply(context_.set(srqc.wqe_count, available()).set(srqc.wqe_counter, consumed_).bytes);
}

void SharedReceiveQueue::close(const Command& command) {
  buffer_.check_unchanged();
  entries_.erase();
  if (command.opcode_modifier == return_context)
    command.reply(context_.set(srqc.wqe_counter, consumed_).bytes);
}

}  // namespace barehca::model::mlx4
