#include "lib/model/transport/qp/responder.hpp"

namespace barehca::model::transport {

bool Responder::hold_receive() {
  if (holding_) return true;
  request_ = {};
  buffers_.clear();
  holding_ = qp_.queues().fetch_receive(request_, buffers_);
  return holding_;
}

void Responder::fail_receive(Status status) {
  holding_ = false;
  qp_.queues().complete({.tag = request_.tag, .is_send = false, .status = status});
}

bool Responder::flush() {
  leave_queue();
  bool flushed = false;
  for (; qp_.setup().srq_pd ? holding_ : hold_receive(); flushed = true) fail_receive(Status::flushed);
  return flushed;
}

Status Responder::fill_receive(u64 offset, ConstBytes bytes) {
  const Memory memory{qp_.adapter().front_end, qp_.setup().srq_pd.value_or(qp_.setup().pd)};
  Status status = request_.fault;
  if (status == Status::success && offset + bytes.size() > buffers_.length) status = Status::local_length;
  if (status == Status::success && !memory.scatter(buffers_, offset, bytes))
    status = Status::local_protection;
  if (status != Status::success) fail_receive(status);
  return status;
}

void Responder::deliver(const wire::Packet& packet, u64 byte_count, u16 pkey_index) {
  const bool is_datagram = packet.bth.transport == wire::Transport::ud;
  holding_ = false;
  qp_.queues().complete({
      .tag = request_.tag,
      .is_send = false,
      .byte_count = static_cast<u32>(byte_count),
      .wire_opcode = packet.bth.opcode(),
      .has_immediate = wire::traits_of(packet.bth.kind).immediate,
      .immediate = packet.immediate,
      .solicited = packet.bth.solicited,
      .source_qpn = is_datagram ? packet.deth.source_qpn : qp_.current().remote_qpn,
      .source_lid = packet.lrh.slid,
      .service_level = packet.lrh.service_level,
      .destination_path_bits = static_cast<u8>(packet.lrh.dlid & qp_.port().settings.path_mask()),
      .has_grh = is_datagram && packet.grh,
      .pkey_index = pkey_index,
  });
}

ConnectedResponder::Outcome ConnectedResponder::assemble(const wire::Packet& packet, u16 pkey_index) {
  const wire::PacketTraits& traits = wire::traits_of(packet.bth.kind);
  const Message kind = packet.bth.kind < wire::PacketKind::write_first ? Message::send : Message::write;
  const std::size_t size = packet.payload.size();
  const u32 mtu = qp().current().mtu;
  if (message_ != (traits.first ? Message::none : kind)) return Outcome::invalid;
  if (traits.last ? size > mtu || (size == 0 && !traits.first) : size != mtu) return Outcome::invalid;

  if (traits.first) received_ = 0;
  if (received_ + size > qp().current().max_message) return Outcome::invalid;
  const Outcome outcome = kind == Message::send ? place_send(packet) : place_write(packet);
  if (outcome != Outcome::accepted) return outcome;

  received_ += size;
  message_ = traits.last ? Message::none : kind;
  if (traits.last && (kind == Message::send || traits.immediate)) deliver(packet, received_, pkey_index);
  return Outcome::accepted;
}

ConnectedResponder::Outcome ConnectedResponder::place_send(const wire::Packet& packet) {
  if (!hold_receive()) return Outcome::no_receive;
  const Status status = fill_receive(received_, packet.payload);
  if (status == Status::success) return Outcome::accepted;
  return status == Status::local_length ? Outcome::receive_too_short : Outcome::receive_unusable;
}

ConnectedResponder::Outcome ConnectedResponder::place_write(const wire::Packet& packet) {
  const wire::PacketTraits& traits = wire::traits_of(packet.bth.kind);
  const Memory memory = qp().memory();
  if (traits.first) target_ = packet.reth;
  const u64 total = received_ + packet.payload.size();
  if (!qp().current().allow_write || (traits.last ? total != target_.length : total >= target_.length)) {
    return Outcome::invalid;
  }
  // The whole range is checked before any of it changes; for a single packet, writing does that.
  if (traits.first && !traits.last && !memory.allows(target_, Right::remote_write)) return Outcome::denied;
  if (traits.immediate && !hold_receive()) return Outcome::no_receive;
  const bool written =
      memory.write(target_.key, target_.address + received_, Right::remote_write, packet.payload);
  return written ? Outcome::accepted : Outcome::denied;
}

}  // namespace barehca::model::transport
