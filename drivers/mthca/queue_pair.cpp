#include "drivers/mthca/queue_pair.hpp"

#include "drivers/common/transitions.hpp"
#include "drivers/mthca/qp_context.hpp"

namespace barehca::mthca {
namespace {

using layout::HwTransport;
using layout::qp_mailbox;
using provider::QpKind;

Transport transport_of(QpKind kind) {
  if (kind == QpKind::rc) return Transport::rc;
  return kind == QpKind::uc ? Transport::uc : Transport::ud;
}

HwTransport hw_transport_of(QpKind kind) {
  switch (kind) {
    case QpKind::rc:
      return HwTransport::rc;
    case QpKind::uc:
      return HwTransport::uc;
    case QpKind::ud:
      return HwTransport::ud;
    default:
      return HwTransport::mlx;
  }
}

std::unique_ptr<common::NumberPool::Lease> lease_for(Hca& hca, QpKind kind) {
  if (hw_transport_of(kind) == HwTransport::mlx) return nullptr;
  return std::make_unique<common::NumberPool::Lease>(hca.qps);
}

void place(WorkRing& ring, const RingShape& shape, u8* region, u32 offset, u64* ids, u8* record) {
  ring.slots = region + offset;
  ring.ids = ids;
  ring.record = record;
  ring.mask = std::max(shape.slots, 1U) - 1;
  ring.stride_shift = shape.stride_shift;
  ring.offset = offset;
}

}  // namespace

Qp::Qp(Hca& hca, const provider::QpSpec& spec)
    : hca_{hca},
      kind_{spec.kind},
      special_port_{spec.port},
      pd_{Pd::number_of(spec.pd)},
      send_cq_{static_cast<Cq&>(spec.send_cq)},
      receive_cq_{static_cast<Cq&>(spec.receive_cq)},
      srq_{static_cast<Srq*>(spec.srq)},
      geometry_{qp_geometry(spec.kind, spec.sizes, hca.card.limits)},
      ids_(geometry_.send.slots + geometry_.receive.slots),
      lease_{lease_for(hca, spec.kind)},
      index_{lease_ ? lease_->index() : hca.special_qpn(spec.kind, spec.port)},
      context_{hca.card.icm.qpc, index_},
      extended_context_{hca.card.icm.eqpc, index_},
      read_buffers_{hca.card.icm.rdb, index_},
      seat_{hca.seats},
      memory_{hca.translation, pd_, geometry_.bytes(), Access::none} {
  set_up_rings();
  hca.qp_rings[index_] = &rings_;
}

// The card lets go first: until then it could add a completion behind the purge.
Qp::~Qp() {
  if (attributes_.state != QpState::reset) {
    hca_.card.firmware.undo(reset_command());
    purge_completions();
  }
  hca_.qp_rings[index_] = nullptr;
}

void Qp::set_up_rings() {
  const u32 qpn = lease_ ? lease_->number() : index_;
  rings_.qpn = Qpn{qpn};
  rings_.datagrams = transport_of(kind_) == Transport::ud;
  rings_.srq = srq_ != nullptr ? srq_->receive_queue() : nullptr;
  send_record_ = seat_.claim(layout::RecordType::send, qpn);
  receive_record_ = seat_.claim(layout::RecordType::receive, qpn);

  SendRing& send = rings_.send;
  place(send, geometry_.send, memory_.data(), geometry_.send_offset, ids_.data(), send_record_.memory);
  send.doorbell = seat_.doorbell(layout::SendDoorbell::uar_offset);
  send.doorbell_qpn = layout::send_doorbell.qpn.place(rings_.qpn);
  send.gather = geometry_.granted.gather;
  send.inline_bytes = geometry_.granted.inline_bytes;
  send.message_bytes = static_cast<u32>(limits_of(kind_, hca_.card.limits).message_bytes);

  place(rings_.receive, geometry_.receive, memory_.data(), 0, ids_.data() + geometry_.send.slots,
        receive_record_.memory);
  rings_.receive.scatter = geometry_.granted.scatter;
  empty_rings();
}

void Qp::empty_rings() noexcept {
  before_reset_ = counters();
  for (WorkRing* ring : std::initializer_list<WorkRing*>{&rings_.send, &rings_.receive}) {
    ring->finished = ring->refusals = ring->failures = 0;
    ring->publish(0);
  }
  rings_.send.format();
  rings_.send.path = closed_send_path();
  if (geometry_.receive.slots > 0) rings_.receive.format();
  rings_.receive.path = geometry_.receive.slots > 0 ? closed_receive_path() : absent_receive_path();
}

// In error the card flushes what is posted, but only if it was ever told where the rings are.
void Qp::open_queues(QpState state) noexcept {
  if (attributes_.port == 0) return;
  if (rings_.receive.path == closed_receive_path()) rings_.receive.path = receive_path(hca_.vector_code);
  if (state >= QpState::ready_to_send && !is_special())
    rings_.send.path = send_path(transport_of(kind_), hca_.vector_code);
}

void Qp::purge_completions() noexcept {
  receive_cq_.ring()->purge(rings_);
  if (&send_cq_ != &receive_cq_) send_cq_.ring()->purge(rings_);
}

common::Command Qp::reset_command() const noexcept {
  return {.opcode = layout::op::to_rst_qp,
          .modifier = value_of(number()),
          .opcode_modifier = common::from_any_state_without_output};
}

Image<layout::QpMailbox> Qp::fixed_context() const {
  Image<layout::QpMailbox> mailbox;
  mailbox.set(qp_mailbox.local_qpn, number()).set(qp_mailbox.transport, hw_transport_of(kind_));
  mailbox.set(qp_mailbox.pd, pd_).set(qp_mailbox.ring_key, memory_.key()).set(qp_mailbox.uar, seat_.uar());
  mailbox.set(qp_mailbox.log_send_depth, log2_up(geometry_.send.slots));
  mailbox.set(qp_mailbox.log_send_stride_16, geometry_.send.log_stride_16());
  mailbox.set(qp_mailbox.send_ring_offset, geometry_.send_offset);
  mailbox.set(qp_mailbox.send_record, send_record_.index).set(qp_mailbox.send_cqn, send_cq_.number());
  mailbox.set(qp_mailbox.log_receive_depth, log2_up(geometry_.receive.slots));
  mailbox.set(qp_mailbox.log_receive_stride_16, geometry_.receive.log_stride_16());
  mailbox.set(qp_mailbox.receive_record, receive_record_.index)
      .set(qp_mailbox.receive_cqn, receive_cq_.number());
  mailbox.set(qp_mailbox.rdb_address, static_cast<u32>(hca_.card.plan.rdb.address_of(index_)));
  if (srq_ != nullptr) {
    mailbox.set(qp_mailbox.has_srq, true)
        .set(qp_mailbox.srqn, srq_->number())
        .set(qp_mailbox.no_credits, true);
  }
  return mailbox;
}

void Qp::modify(QpState from, QpState to, const QpChange& change) {
  common::Firmware& firmware = hca_.card.firmware;
  if (to == QpState::reset) {
    firmware.run(reset_command());
    attributes_ = {};
    purge_completions();
    empty_rings();
    return;
  }
  QpAttributes attributes = common::changed(attributes_, to, change);
  if (is_special()) attributes.port = special_port_;
  Image<layout::QpMailbox> mailbox = fixed_context();
  put_attributes(mailbox, kind_, attributes, change, hca_.addressing);
  const bool notify =
      change.notify_when_drained && from == QpState::ready_to_send && to == QpState::send_drained;
  firmware.run({.opcode = common::transition_opcode(from, to),
                .modifier = value_of(number()) | (notify ? common::notify_when_drained : 0),
                .input = std::as_const(mailbox)});
  attributes_ = attributes;
  rings_.send.own_qkey = attributes.qkey;
  open_queues(to);
}

QpAttributes Qp::query() {
  Image<layout::QpMailbox> mailbox;
  hca_.card.firmware.run({.opcode = layout::op::query_qp, .modifier = value_of(number()), .output = mailbox});
  const QpAttributes attributes = attributes_of(mailbox, attributes_, hca_.addressing);
  // The card changes these by itself when it migrates, and a later transition must not undo that.
  attributes_.port = attributes.port;
  attributes_.pkey_index = attributes.pkey_index;
  attributes_.path = attributes.path;
  open_queues(attributes.state);
  return attributes;
}

Posted Qp::post_packet(const provider::RawPacket& packet) noexcept {
  if (!is_special()) return {0, Refusal::invalid};
  if (attributes_.state < QpState::ready_to_send) return {0, Refusal::wrong_state};
  return rings_.send.post_packet(packet, kind_ == QpKind::smi);
}

QpCounters Qp::counters() const noexcept {
  QpCounters total = before_reset_;
  total.sends_posted += rings_.send.posted;
  total.sends_finished += rings_.send.finished;
  total.receives_posted += rings_.receive.posted;
  total.receives_finished += rings_.receive.finished;
  total.failed_completions += rings_.send.failures + rings_.receive.failures;
  total.refused_posts += rings_.send.refusals + rings_.receive.refusals;
  return total;
}

}  // namespace barehca::mthca
