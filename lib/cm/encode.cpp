#include <algorithm>

#include "lib/cm/layout.hpp"
#include "lib/cm/messages.hpp"
#include "lib/fabric/sa_format.hpp"

namespace barehca::cm {
namespace {

namespace mad = wire::mad;
using layout::Kind;

void put_path(Mad& packet, const PathRecord& path) {
  using namespace layout::request;
  const bool local = path.hop_limit <= 1;
  store(&packet.bytes[own_gid], path.source);
  store(&packet.bytes[other_gid], path.destination);
  // Beyond a router our LIDs mean nothing, and the receiver takes those of the packet.
  packet.set(own_lid, local ? path.source_lid : mad::permissive_lid);
  packet.set(other_lid, local ? path.destination_lid : mad::permissive_lid);
  packet.set(pkey, path.pkey).set(service_level, path.service_level).set(subnet_local, local);
  packet.set(mtu, fabric::sa::mtu_code(path.mtu));
  packet.set(rate, path.rate_mbps != 0 ? fabric::sa::rate_code(path.rate_mbps) : u8{0});
  packet.set(hop_limit, path.hop_limit)
      .set(traffic_class, path.traffic_class)
      .set(flow_label, path.flow_label);
}

Kind put(Mad& packet, const Request& request) {
  using namespace layout::request;
  const Offer& offer = request.offer;
  packet.set(service_id, request.service_id).set(node, offer.node).set(qpn, offer.qpn).set(psn, offer.psn);
  packet.set(transport, request.transport == Transport::uc ? transport_uc : transport_rc);
  packet.set(initiator_depth, offer.initiator_depth).set(responder_resources, offer.responder_resources);
  packet.set(rnr_retry_count, offer.rnr_retry_count)
      .set(srq, offer.srq)
      .set(flow_control, offer.flow_control);
  packet.set(ack_timeout, request.ack_timeout).set(retry_count, request.retry_count);
  packet.set(own_timeout, request.message_timeout).set(other_timeout, request.message_timeout);
  packet.set(message_retries, request.message_retries);
  put_path(packet, request.path);
  return Kind::request;
}

Kind put(Mad& packet, const Reply& reply) {
  using namespace layout::reply;
  const Offer& offer = reply.offer;
  packet.set(node, offer.node).set(qpn, offer.qpn).set(psn, offer.psn);
  packet.set(initiator_depth, offer.initiator_depth).set(responder_resources, offer.responder_resources);
  packet.set(rnr_retry_count, offer.rnr_retry_count)
      .set(srq, offer.srq)
      .set(flow_control, offer.flow_control);
  packet.set(ack_delay, reply.ack_delay).set(failover, failover_unsupported);
  return Kind::reply;
}

Kind put(Mad& /*packet*/, const Ready& /*ready*/) { return Kind::ready; }

Kind put(Mad& packet, const Receipt& receipt) {
  using namespace layout::receipt;
  packet.set(subject, value_of(receipt.subject)).set(service_timeout, receipt.service_timeout);
  return Kind::receipt;
}

Kind put(Mad& packet, const Rejection& rejection) {
  using namespace layout::rejection;
  packet.set(subject, value_of(rejection.subject)).set(reason, value_of(rejection.reason));
  if (rejection.reason == Reason::timeout) packet.set(detail_length, sizeof(Guid)).set(node, rejection.node);
  return Kind::rejection;
}

Kind put(Mad& packet, const DisconnectRequest& request) {
  packet.set(layout::disconnect_request::other_qpn, request.receiver_qpn);
  return Kind::disconnect_request;
}

Kind put(Mad& /*packet*/, const DisconnectReply& /*reply*/) { return Kind::disconnect_reply; }

Kind put(Mad& packet, const Lookup& lookup) {
  packet.set(layout::lookup::service_id, lookup.service_id).set(layout::lookup::pkey, lookup.pkey);
  return Kind::lookup;
}

Kind put(Mad& packet, const LookupReply& reply) {
  using namespace layout::lookup_reply;
  packet.set(status, value_of(reply.status)).set(service_id, reply.service_id);
  packet.set(qpn, reply.qpn).set(qkey, reply.qkey);
  return Kind::lookup_reply;
}

}  // namespace

Mad encode(const Message& message) {
  Mad packet = mad::make_request(mad::Class::connection, mad::Method::send, {});
  packet.set(mad::header.class_version, layout::class_version)
      .set(mad::header.transaction, message.transaction);
  if (std::holds_alternative<LookupReply>(message.body)) {
    packet.set(layout::sender_id, message.receiver_id);
  } else {
    packet.set(layout::sender_id, message.sender_id).set(layout::receiver_id, message.receiver_id);
  }
  std::visit(
      [&]<class T>(const T& body) {
        assert(message.private_data.size() <= T::room);
        packet.set(mad::header.attribute, mad::Attribute{value_of(put(packet, body))});
        std::ranges::copy(message.private_data, packet.bytes.end() - T::room);
      },
      message.body);
  return packet;
}

}  // namespace barehca::cm
