#include "lib/model/mthca/tavor/receive_queues.hpp"

#include "lib/model/mthca/hca.hpp"
#include "lib/model/mthca/receive_wqe.hpp"
#include "lib/model/mthca/tavor/rules.hpp"

namespace barehca::model::mthca::tavor {
namespace {

using transport::ReceiveRequest;
using transport::SegmentList;

Link link_of(const Image<ReceiveDoorbell>& doorbell) {
  Link link;
  link.set(wqe_link.address_64, doorbell.get(receive_doorbell.address_64))
      .set(wqe_link.opcode, receive_link_marker);
  return link.set(needs_doorbell, true).set(wqe_link.units, doorbell.get(receive_doorbell.units));
}

u32 count_of(const Image<ReceiveDoorbell>& doorbell) {
  const u32 count = doorbell.get(receive_doorbell.count);
  return count != 0 ? count : receive_doorbell.count.max() + 1;
}

}  // namespace

ReceiveChain::ReceiveChain(Hca& hca, u32 key, u32 pd, u32 base_high)
    : hca_{hca}, pd_{pd}, chain_{hca, key, pd, base_high} {}

bool ReceiveChain::accept(const Link& link) {
  if (link.get(wqe_link.opcode) != receive_link_marker || !link.get(needs_doorbell) ||
      bytes_behind(link) == 0) {
    hca_.card.report(tavor_rules.receive_link, "announced a receive with the link [{}]", link.describe());
    return false;
  }
  if (!chain_.append(link, bytes_behind(link))) return false;
  on_append();
  return true;
}

void ReceiveChain::ring_doorbell(const Image<ReceiveDoorbell>& doorbell) {
  const Link first = link_of(doorbell);
  const u32 count = count_of(doorbell);
  const auto before = chain_.tail();
  const Link leading = onward_link().value_or(Link{});
  for (u32 done = 0; done < count; ++done) {
    if (!accept(done == 0 ? first : chain_.link_at(*chain_.tail()))) return;
  }
  // A batch that fills the ring ends in the slot that linked to it.
  if (before && !chain_.is_among_newest(*before, count) && leading.bytes != first.bytes) {
    hca_.card.report(tavor_rules.doorbell_link, "rang [{}] with the link at [{}]", doorbell.describe(),
                     chain_.link_at(*before).describe());
  }
  if (const auto link = onward_link()) {
    hca_.card.report(tavor_rules.chain_end, "ended a batch of {} with the link [{}]", count,
                     link->describe());
  }
}

bool ReceiveChain::follow_links() {
  followed_ = 0;
  for (auto link = onward_link(); link && accept(*link); link = onward_link()) ++followed_;
  return followed_ != 0;
}

void ReceiveChain::take_last_doorbell(const Image<ReceiveDoorbell>& doorbell) {
  if (followed_ == 0) return ring_doorbell(doorbell);
  const u32 count = count_of(doorbell);
  if (count > followed_ || chain_[chain_.size() - count].link.bytes != link_of(doorbell).bytes) {
    hca_.card.report(tavor_rules.doorbell_link, "rang [{}], which is not the end of the {} WQEs linked",
                     doorbell.describe(), followed_);
  }
}

void ReceiveChain::decode(u32 age, ReceiveRequest& request, SegmentList& data, bool flushing) {
  const Chain::Wqe& wqe = chain_[age];
  WqeTag tag{.address = target_of(wqe.link), .units = static_cast<u8>(wqe.bytes / wqe_unit)};
  std::array<u8, largest_wqe> buffer;
  const Bytes bytes{buffer.data(), wqe.bytes};
  if (!flushing && chain_.read(tag.address, bytes)) {
    tag.signalled = send_control.signalled.read(&bytes[WqeLink::size]);
    request.fault = read_scatter_list(hca_, used_part(bytes), pd_, data);
  } else if (!flushing) {
    request.fault = transport::Status::local_qp_operation;
  }
  request.tag = tag.packed();
}

ReceiveQueue::ReceiveQueue(Hca& hca, const Image<Qpc>& context)
    : ReceiveChain{hca, context.get(qpc.wqe_lkey), context.get(qpc.pd), context.get(qpc.wqe_base_high)} {}

bool ReceiveQueue::fetch(ReceiveRequest& request, SegmentList& data, bool flushing) {
  if (fetched_ == chain().size()) return false;
  decode(fetched_++, request, data, flushing);
  return true;
}

void ReceiveQueue::retire() {
  chain().pop();
  --fetched_;
}

Srq::Srq(Hca& hca, u32 number, const Image<Srqc>& context)
    : SharedReceiveQueue{number, context.get(srqc.pd)},
      ReceiveChain{hca, context.get(srqc.lkey), context.get(srqc.pd), context.get(srqc.wqe_base_high)},
      context_{context},
      place_{hca.memory, hca.tables.srqs.entry(number), "an SRQ context"} {
  const u32 units = context.get(srqc.units);
  hca.check_pd(pd());
  hca.check_field(std::has_single_bit(units) && units * wqe_unit >= wqe_alignment, srqc.units, units);
  for (const auto& field : {srqc.state, srqc.wqe_count})
    hca.check_field(context.get(field) == 0, field, context.get(field));
  place_.store(context.bytes);
}

u32 Srq::bytes_behind(const Link& link) const {
  return link.get(wqe_link.units) == 0 ? context_.get(srqc.units) * wqe_unit : 0;
}

ConstBytes Srq::used_part(ConstBytes wqe) const { return up_to_end_of_list(wqe); }

std::optional<Link> Srq::onward_link() const {
  const auto tail = chain().tail();
  if (!tail || !chain().link_at(*tail).get(needs_doorbell)) return {};
  return Link{tail_link_}.set(needs_doorbell, true);
}

void Srq::on_append() {
  const u32 tail = *chain().tail();
  tail_link_ = chain().link_at(tail);
  if (target_of(tail_link_) == tail || tail_link_.get(wqe_link.opcode) != receive_link_marker ||
      tail_link_.get(wqe_link.units) != 0) {
    hca().card.report(rules.srq_link, "posted the WQE at {:#x} with the link [{}]", tail,
                      tail_link_.describe());
  }
}

bool Srq::fetch(ReceiveRequest& request, SegmentList& data) {
  if (chain().size() == 0) return false;
  decode(0, request, data, false);
  chain().pop();
  if (chain().size() < context_.get(srqc.limit)) {
    context_.set(srqc.limit, 0);
    hca().events.post_late(hca().events.about(EventType::srq_limit, number()));
  }
  return true;
}

void Srq::arm(const Command& command) {
  if (command.input > srqc.limit.max()) {
    refuse(hca().card, firmware_rules.command_parameter, "set a limit of {}", command.input);
  }
  place_.store(context_.set(srqc.limit, command.input).bytes);
}

void Srq::query(const Command& command) {
  place_.verify();
  command.reply(context_.set(srqc.wqe_count, chain().size()).bytes);
}

void Srq::close(const Command& command) {
  place_.erase();
  query(command);
}

}  // namespace barehca::model::mthca::tavor
