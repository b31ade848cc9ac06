#include "lib/management/exchanges.hpp"

#include <algorithm>

#include "lib/base/fail.hpp"

namespace barehca::management {
namespace {

using namespace std::chrono_literals;
using mad::header;

constexpr u32 id_shift = 32;
constexpr u32 common_header_size = rmpp::header_start;

// The same as Linux's, whose peers are used to them.
constexpr Duration longest_wait_for_acknowledgement = 2s;
constexpr Duration longest_transfer = 40s;
constexpr Duration finished_transfer_is_remembered = 10s;

bool same_transaction(const Mad& a, const Mad& b) {
  return a.get(header.transaction) == b.get(header.transaction) &&
         a.get(header.management_class) == b.get(header.management_class);
}

}  // namespace

bool is_reply(const Mad& packet) {
  const mad::Method method = packet.get(header.method);
  return mad::is_response(method) || method == mad::Method::trap_repress;
}

u32 Exchanges::id_in(const Mad& reply) { return static_cast<u32>(reply.get(header.transaction) >> id_shift); }

void Exchanges::send(ConstBytes message, const Route& route, Waiting waiting, Instant now) {
  Outgoing outgoing = prepare(message, route, waiting);
  const bool is_kept = outgoing.transfer || waiting.timeout > Duration::zero();
  if (is_kept) require_room_for(outgoing);
  transmit(outgoing, now);
  if (is_kept) outgoing_.push_back(std::move(outgoing));
}

Exchanges::Outgoing Exchanges::prepare(ConstBytes message, const Route& route, Waiting waiting) const {
  Outgoing outgoing{.route = route, .waiting = waiting, .retries_left = waiting.retries};
  Mad& packet = outgoing.packet;
  std::copy_n(message.begin(), std::min(message.size(), packet.bytes.size()), packet.bytes.begin());
  const std::optional<u32> headers = rmpp::headers_size(packet.get(header.management_class));
  const bool is_transfer = whole_messages_ && rmpp::is_active(packet);
  const std::size_t least = headers.value_or(rmpp::header_end);
  const std::size_t most = is_transfer ? max_message_bytes : packet.bytes.size();
  if (message.size() < least || message.size() > most) {
    fail(std::errc::invalid_argument, "this management message has {} bytes, but must have {} to {}",
         message.size(), least, most);
  }

  if (!is_reply(packet)) {
    packet.set(header.transaction, u64{id_} << id_shift | static_cast<u32>(packet.get(header.transaction)));
  }
  if (is_transfer) {
    outgoing.transfer.emplace(packet, message.subspan(least));
  } else if (whole_messages_ && headers) {
    std::fill(&packet.bytes[rmpp::header_start], &packet.bytes[rmpp::header_end], 0);
  }
  return outgoing;
}

void Exchanges::require_room_for(const Outgoing& outgoing) const {
  if (outgoing_.size() == max_unfinished_sends) {
    fail(std::errc::not_enough_memory, "{} management messages are unfinished; wait for some",
         outgoing_.size());
  }
  if (!whole_messages_ && rmpp::is_active(outgoing.packet)) return;  // the program's segments share their id
  const bool reply = is_reply(outgoing.packet);
  const bool is_repeat = std::ranges::any_of(outgoing_, [&](const Outgoing& other) {
    return same_transaction(other.packet, outgoing.packet) && is_reply(other.packet) == reply &&
           (!reply || other.route.lid == outgoing.route.lid);
  });
  if (is_repeat) {
    fail(std::errc::invalid_argument, "transaction {:#x} is unfinished; use another id",
         outgoing.packet.get(header.transaction));
  }
}

void Exchanges::transmit(Outgoing& outgoing, Instant now) {
  Duration timeout = outgoing.waiting.timeout;
  if (!outgoing.transfer) {
    if (!agent_.launch(outgoing.packet, outgoing.route)) {
      fail(std::errc::invalid_argument, "this directed route does not start at port {}", outgoing.route.port);
    }
  } else if (!outgoing.transfer->is_done()) {
    while (const auto segment = outgoing.transfer->next()) agent_.send(*segment, outgoing.route);
    if (timeout == Duration::zero() || timeout > longest_wait_for_acknowledgement) {
      timeout = longest_wait_for_acknowledgement;
    }
  }
  outgoing.deadline = now + timeout;
}

Instant Exchanges::progress(Instant now) {
  for (auto next = outgoing_.begin(); next != outgoing_.end();) {
    const auto sent = next++;
    if (sent->deadline <= now) expire(sent, now);
  }
  incoming_.remove_if([&](const Incoming& incoming) {
    if (incoming.deadline > now) return false;
    if (incoming.transfer.is_done()) return true;
    agent_.send(rmpp::make_refusal(incoming.first, rmpp::Status::took_too_long), incoming.sender);
    return true;
  });

  Instant due = Instant::max();
  for (const Outgoing& outgoing : outgoing_) due = std::min(due, outgoing.deadline);
  for (const Incoming& incoming : incoming_) due = std::min(due, incoming.deadline);
  return due;
}

void Exchanges::expire(Sent sent, Instant now) {
  if (sent->retries_left == 0) return give_up(sent);
  --sent->retries_left;
  if (sent->transfer) sent->transfer->rewind();
  transmit(*sent, now);
}

void Exchanges::give_up(Sent sent) {
  const auto start = sent->packet.bytes.begin();
  deliver_({start, start + common_header_size}, sent->route, Origin::timeout);
  outgoing_.erase(sent);
}

bool Exchanges::receive(const Mad& packet, const Route& sender, Instant now) {
  if (!whole_messages_ || !rmpp::is_active(packet)) {
    return hand_over({packet.bytes.begin(), packet.bytes.end()}, packet, sender);
  }
  if (const auto fault = rmpp::fault_of(packet); fault != rmpp::Status::normal) {
    return refuse(packet, sender, fault);
  }
  const rmpp::Type type = packet.get(rmpp::field.type);
  if (type == rmpp::Type::data) return take_segment(packet, sender, now);
  if (type == rmpp::Type::acknowledge) return take_acknowledgement(packet, sender, now);
  return end_transfers(packet, sender);
}

bool Exchanges::hand_over(std::vector<u8> bytes, const Mad& first, const Route& sender) {
  if (!is_reply(first)) return deliver_(std::move(bytes), sender, Origin::unasked);
  if (const auto sent = answered_by(first, sender); sent != outgoing_.end()) {
    const bool taken = deliver_(std::move(bytes), sender, Origin::response);
    outgoing_.erase(sent);  // only now, so that a response lost for lack of memory ends in a timeout
    return taken;
  }
  // A program that does its own RMPP gets many packets for one request.
  return !whole_messages_ && rmpp::is_active(first) && deliver_(std::move(bytes), sender, Origin::unasked);
}

bool Exchanges::take_segment(const Mad& packet, const Route& sender, Instant now) {
  const bool reply = is_reply(packet);
  const auto request = reply ? answered_by(packet, sender) : outgoing_.end();
  auto incoming = transfer_of(packet, sender);
  if (incoming != incoming_.end() && incoming->transfer.is_done() && request != outgoing_.end()) {
    incoming_.erase(std::exchange(incoming, incoming_.end()));  // the program has used that id again
  }
  if (incoming == incoming_.end()) {
    if (!packet.get(rmpp::field.first) || (reply && request == outgoing_.end())) return false;
    if (!make_room_for_transfer()) return refuse(packet, sender, rmpp::Status::no_resources);
    const rmpp::Receiver receiver{reply ? max_message_bytes : max_unasked_bytes};
    incoming = incoming_.insert(incoming_.end(), {packet, sender, receiver, now + longest_transfer});
  }

  const rmpp::Receiver::Step step = incoming->transfer.take(packet);
  if (step.status != rmpp::Status::normal) return refuse(packet, sender, step.status);
  if (step.acknowledgement) agent_.send(*step.acknowledgement, sender);
  if (!step.advanced) return step.acknowledgement.has_value();
  if (request != outgoing_.end())
    request->deadline = std::max(request->deadline, now + request->waiting.timeout);
  if (!incoming->transfer.is_done()) return true;
  incoming->deadline = now + finished_transfer_is_remembered;
  return hand_over(incoming->transfer.release(), incoming->first, sender);
}

bool Exchanges::take_acknowledgement(const Mad& packet, const Route& sender, Instant now) {
  const auto sent = answered_by(packet, sender);
  // After a request of many segments, its sender opens the window for the response.
  if (sent == outgoing_.end() || !sent->transfer) return transfer_of(packet, sender) != incoming_.end();

  rmpp::Sender& transfer = *sent->transfer;
  const u32 before = transfer.acknowledged();
  if (const auto status = transfer.take_acknowledgement(packet); status != rmpp::Status::normal) {
    return refuse(packet, sender, status);
  }
  const bool expects_response = sent->waiting.timeout > Duration::zero() && !is_reply(sent->packet);
  if (transfer.is_done() && !expects_response) {
    outgoing_.erase(sent);
    return true;
  }
  if (transfer.is_done()) agent_.send(rmpp::make_acknowledgement(packet, 0, 1), sender);

  // Only progress wins the transfer more time, or a peer could keep it for ever.
  const Instant deadline = sent->deadline;
  transmit(*sent, now);
  if (transfer.acknowledged() == before) {
    sent->deadline = deadline;
  } else {
    sent->retries_left = sent->waiting.retries;
  }
  return true;
}

/// False if the packet belongs to none.
bool Exchanges::end_transfers(const Mad& packet, const Route& sender) {
  const auto sent = answered_by(packet, sender);
  const auto incoming = transfer_of(packet, sender);
  const bool was_sending = sent != outgoing_.end();
  const bool was_receiving = incoming != incoming_.end();
  if (was_sending) give_up(sent);
  if (was_receiving) incoming_.erase(incoming);
  return was_sending || was_receiving;
}

/// Returns false, as the packet counts as dropped.
bool Exchanges::refuse(const Mad& packet, const Route& sender, rmpp::Status status) {
  end_transfers(packet, sender);
  agent_.send(rmpp::make_refusal(packet, status), sender);
  return false;
}

bool Exchanges::make_room_for_transfer() {
  if (incoming_.size() < max_incoming_transfers) return true;
  const auto finished =
      std::ranges::find_if(incoming_, [](const Incoming& it) { return it.transfer.is_done(); });
  if (finished == incoming_.end()) return false;
  incoming_.erase(finished);
  return true;
}

/// A response may come from another LID than the request went to. Only a LID tells two peers' ids apart.
Exchanges::Sent Exchanges::answered_by(const Mad& packet, const Route& sender) {
  const bool reply = is_reply(packet);
  return std::ranges::find_if(outgoing_, [&](const Outgoing& sent) {
    return same_transaction(sent.packet, packet) && is_reply(sent.packet) != reply &&
           (reply || sent.route.lid == sender.lid);
  });
}

Exchanges::Arriving Exchanges::transfer_of(const Mad& packet, const Route& sender) {
  return std::ranges::find_if(incoming_, [&](const Incoming& incoming) {
    return same_transaction(incoming.first, packet) &&
           incoming.first.get(header.method) == packet.get(header.method) &&
           incoming.sender.lid == sender.lid && incoming.sender.qpn == sender.qpn;
  });
}

}  // namespace barehca::management
