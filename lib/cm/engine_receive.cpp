// Finds the session or the listener that a packet is for.
#include "lib/cm/arrival.hpp"
#include "lib/cm/engine.hpp"
#include "lib/cm/ip_service.hpp"

namespace barehca::cm {

bool Engine::receive(const Mad& packet, const Route& sender) {
  const std::optional<Message> message = parse(packet);
  if (!message || !is_unicast(sender.lid)) {
    ++post_.counters.malformed;
    return false;
  }
  if (const auto* request = std::get_if<Request>(&message->body)) return take(*request, *message, sender);
  if (const auto* lookup = std::get_if<Lookup>(&message->body)) return take(*lookup, *message, sender);
  return deliver(*message, sender);
}

bool Engine::deliver(const Message& message, const Route& sender) {
  u32 wire_id = message.receiver_id;
  // A requester that gives up before the reply does not know our id.
  if (const auto* rejection = std::get_if<Rejection>(&message.body); rejection != nullptr && wire_id == 0) {
    const auto found = by_request_.find({.node = rejection->node, .id = message.sender_id});
    if (found != by_request_.end()) wire_id = found->second;
  }
  Entry* entry = find(wire_id);
  if (entry == nullptr || !entry->session.is_from_peer(message, sender))
    return answer_stranger(message, sender);

  // This answers a request of ours, so it is newer than any other connection of the peer's queue pair.
  const auto* reply = std::get_if<Reply>(&message.body);
  if (reply != nullptr && entry->session.state() == Session::State::request_sent) {
    end_stale({reply->offer.node, reply->offer.qpn});
  }
  act(*entry, [&](Session& session) { session.receive(message, sender); });
  return true;
}

/// A peer that still waits for a connection that is gone here need not use up its retries.
bool Engine::answer_stranger(const Message& message, const Route& sender) {
  if (std::holds_alternative<DisconnectRequest>(message.body)) {
    post_.answer(message, sender, DisconnectReply{});
    return true;
  }
  if (std::holds_alternative<Reply>(message.body)) {
    post_.answer(message, sender, Rejection{Subject::reply, Reason::invalid_id});
    return true;
  }
  return false;
}

bool Engine::take(const Request& request, const Message& message, const Route& sender) {
  const RequestKey key{.node = request.offer.node, .id = message.sender_id};
  if (answer_duplicate(key, sender)) return true;
  std::optional<Reason> objection = objection_to(request, sender, post_);
  if (!objection && end_stale({request.offer.node, request.offer.qpn})) objection = Reason::stale;
  if (objection) {
    refuse(message, sender, *objection);
    return true;
  }
  return admit(key,
               {.transport = request.transport.value_or(Transport::rc),
                .service_id = request.service_id,
                .path = way_back(request, sender, post_)},
               message, sender);
}

bool Engine::take(const Lookup& lookup, const Message& message, const Route& sender) {
  const RequestKey key{.port = sender.port, .lid = sender.lid, .id = message.sender_id};
  if (answer_duplicate(key, sender)) return true;
  const PathRecord path = way_back(sender, post_);
  if (!same_partition(lookup.pkey, path.pkey)) {
    refuse(message, sender, Reason::invalid_gid);
    return true;
  }
  return admit(key, {.transport = Transport::ud, .service_id = lookup.service_id, .path = path}, message,
               sender);
}

bool Engine::answer_duplicate(const RequestKey& key, const Route& sender) {
  if (const auto current = by_request_.find(key); current != by_request_.end()) {
    act(entries_.at(current->second), &Session::receive_request_again);
  } else if (const Mad* answer = past_.answer_to(key)) {
    post_.send(*answer, sender);
  } else {
    return false;
  }
  ++post_.counters.duplicates;
  return true;
}

bool Engine::admit(const RequestKey& key, ConnectionInfo info, const Message& message, const Route& sender) {
  info.port = sender.port;
  info.pkey_index = sender.pkey_index;
  info.private_data = message.private_data;
  std::optional<IpAddress> destination;
  if (listeners_.is_by_address(info.service_id)) {
    const std::optional<IpHeader> header = parse_ip_header(message.private_data);
    if (!header) {
      ++post_.counters.malformed;
      return false;
    }
    destination = header->destination;
    info.local_address = {header->destination, static_cast<u16>(info.service_id)};
    info.peer_address = header->source;
    info.private_data.erase(0, IpHeader::size);
  }

  Listening* listening = listeners_.find(info.service_id, destination);
  if (listening == nullptr || listening->transport != info.transport) {
    refuse(message, sender, listening == nullptr ? Reason::invalid_service : Reason::invalid_transport);
    return true;
  }
  if (listening->waiting == listening->backlog) {
    ++post_.counters.backlog_drops;
    return false;
  }
  add(*listening->inbox, [&](Entry& entry) {
    entry.request = key;
    entry.unclaimed_at = listening;
    ++listening->waiting;
    by_request_.emplace(key, entry.timer->second);
    entry.session.begin_with_request(std::move(info), listening->id, message, sender);
  });
  return true;
}

/// It keeps nothing, so a flood of bad requests costs no memory.
void Engine::refuse(const Message& message, const Route& sender, Reason reason) {
  if (const auto* lookup = std::get_if<Lookup>(&message.body)) {
    post_.answer(message, sender, LookupReply{LookupStatus::unsupported, lookup->service_id});
  } else {
    post_.answer(message, sender, Rejection{Subject::request, reason});
  }
}

/// The peer offers a queue pair anew, so it has forgotten any connection that we still have with it.
bool Engine::end_stale(const PeerQp& qp) {
  const auto found = by_peer_qp_.find(qp);
  if (found == by_peer_qp_.end()) return false;
  act(entries_.at(found->second), [](Session& session) { session.end(Cause::stale); });
  return true;
}

}  // namespace barehca::cm
