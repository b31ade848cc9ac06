#include "lib/cm/layout.hpp"
#include "lib/cm/messages.hpp"
#include "lib/fabric/sa_format.hpp"

namespace barehca::cm {
namespace {

namespace mad = wire::mad;
using layout::Kind;

constexpr Qpn last_management_qpn{1};

bool is_ordinary(Qpn qpn) { return qpn > last_management_qpn && qpn != multicast_qpn; }

/// A request from another subnet has permissive LIDs.
bool can_end_a_path(Lid lid) { return is_unicast(lid) || lid == mad::permissive_lid; }

bool is_subject(u8 code) { return code <= value_of(Subject::other); }

PathRecord path_in(const Mad& packet) {
  using namespace layout::request;
  return {.source = load<Gid>(&packet.bytes[own_gid]),
          .destination = load<Gid>(&packet.bytes[other_gid]),
          .source_lid = packet.get(own_lid),
          .destination_lid = packet.get(other_lid),
          .pkey = packet.get(pkey),
          .service_level = packet.get(service_level),
          .mtu = mad::mtu_bytes(packet.get(mtu)),
          .rate_mbps = fabric::sa::rate_mbps(packet.get(rate)),
          .hop_limit = packet.get(hop_limit),
          .traffic_class = packet.get(traffic_class),
          .flow_label = packet.get(flow_label)};
}

std::optional<Body> request_in(const Mad& packet) {
  using namespace layout::request;
  Request request{.service_id = packet.get(service_id),
                  .offer = {.node = packet.get(node),
                            .qpn = packet.get(qpn),
                            .psn = packet.get(psn),
                            .initiator_depth = packet.get(initiator_depth),
                            .responder_resources = packet.get(responder_resources),
                            .rnr_retry_count = packet.get(rnr_retry_count),
                            .srq = packet.get(srq),
                            .flow_control = packet.get(flow_control)},
                  .path = path_in(packet),
                  .ack_timeout = packet.get(ack_timeout),
                  .retry_count = packet.get(retry_count),
                  .message_timeout = packet.get(own_timeout),
                  .message_retries = packet.get(message_retries)};
  if (packet.get(transport) == transport_rc) request.transport = Transport::rc;
  if (packet.get(transport) == transport_uc) request.transport = Transport::uc;
  const PathRecord& path = request.path;
  if (!is_ordinary(request.offer.qpn) || path.mtu == 0) return std::nullopt;
  if (!can_end_a_path(path.source_lid) || !can_end_a_path(path.destination_lid)) return std::nullopt;
  return request;
}

std::optional<Body> reply_in(const Mad& packet) {
  using namespace layout::reply;
  if (!is_ordinary(packet.get(qpn))) return std::nullopt;
  return Reply{.offer = {.node = packet.get(node),
                         .qpn = packet.get(qpn),
                         .psn = packet.get(psn),
                         .initiator_depth = packet.get(initiator_depth),
                         .responder_resources = packet.get(responder_resources),
                         .rnr_retry_count = packet.get(rnr_retry_count),
                         .srq = packet.get(srq),
                         .flow_control = packet.get(flow_control)},
               .ack_delay = packet.get(ack_delay)};
}

std::optional<Body> receipt_in(const Mad& packet) {
  using namespace layout::receipt;
  if (!is_subject(packet.get(subject))) return std::nullopt;
  return Receipt{.subject = Subject{packet.get(subject)}, .service_timeout = packet.get(service_timeout)};
}

std::optional<Body> rejection_in(const Mad& packet) {
  using namespace layout::rejection;
  if (!is_subject(packet.get(subject)) || packet.get(detail_length) > layout::longest_detail)
    return std::nullopt;
  Rejection rejection{.subject = Subject{packet.get(subject)}, .reason = Reason{packet.get(reason)}};
  if (rejection.reason == Reason::timeout) rejection.node = packet.get(node);
  return rejection;
}

std::optional<Body> lookup_reply_in(const Mad& packet) {
  using namespace layout::lookup_reply;
  const LookupReply reply{.status = LookupStatus{packet.get(status)},
                          .service_id = packet.get(service_id),
                          .qpn = packet.get(qpn),
                          .qkey = packet.get(qkey)};
  if (packet.get(detail_length) > layout::longest_detail) return std::nullopt;
  if (reply.status == LookupStatus::found && !is_ordinary(reply.qpn)) return std::nullopt;
  return reply;
}

std::optional<Body> body_in(const Mad& packet, Kind kind) {
  switch (kind) {
    case Kind::request:
      return request_in(packet);
    case Kind::reply:
      return reply_in(packet);
    case Kind::ready:
      return Ready{};
    case Kind::receipt:
      return receipt_in(packet);
    case Kind::rejection:
      return rejection_in(packet);
    case Kind::disconnect_request:
      return DisconnectRequest{packet.get(layout::disconnect_request::other_qpn)};
    case Kind::disconnect_reply:
      return DisconnectReply{};
    case Kind::lookup:
      return Lookup{packet.get(layout::lookup::service_id), packet.get(layout::lookup::pkey)};
    case Kind::lookup_reply:
      return lookup_reply_in(packet);
  }
  return std::nullopt;
}

}  // namespace

std::optional<Message> parse(const Mad& packet) {
  using mad::header;
  if (packet.get(header.base_version) != mad::base_version ||
      packet.get(header.management_class) != mad::Class::connection ||
      packet.get(header.class_version) != layout::class_version ||
      packet.get(header.method) != mad::Method::send) {
    return std::nullopt;
  }
  const Kind kind{value_of(packet.get(header.attribute))};
  const std::optional<Body> body = body_in(packet, kind);
  if (!body) return std::nullopt;

  Message message{.transaction = packet.get(header.transaction), .body = *body};
  if (kind == Kind::lookup_reply) {
    message.receiver_id = packet.get(layout::sender_id);
  } else {
    message.sender_id = packet.get(layout::sender_id);
    if (kind != Kind::request && kind != Kind::lookup) message.receiver_id = packet.get(layout::receiver_id);
  }
  const u32 room = std::visit([]<class T>(const T&) { return T::room; }, *body);
  message.private_data.assign(packet.bytes.end() - room, packet.bytes.end());
  return message;
}

}  // namespace barehca::cm
