#include "tests/conformance/walk/connection.hpp"

#include <algorithm>
#include <cstring>

namespace barehca::conformance {
namespace {

using enum QpState;

// A side's memory is the atomics' target, then slots for the sender's requests, then one for each entry of
// the receive queue.
constexpr std::uint32_t request_slots = 128;
constexpr std::uint32_t most_depth = 40;
constexpr std::uint32_t most_bytes = 700;
constexpr std::uint32_t slot_bytes = 768;
constexpr std::uint32_t smallest_mtu = 256;
constexpr std::uint32_t word_bytes = 8;

std::size_t slot_offset(std::uint64_t slot) { return (1 + slot) * slot_bytes; }

Transport pick_transport(Dice& dice) {
  return std::array{Transport::rc, Transport::rc, Transport::uc, Transport::ud}[dice.below(4)];
}

QpSizes pick_sizes(Dice& dice) {
  return {1 + dice.below(most_depth), 1 + dice.below(most_depth), 1 + dice.below(4), 1 + dice.below(4),
          dice.below(200)};
}

template <class Kind, class Convert>
Posted post_as(QueuePair& qp, std::span<const Request> burst, Convert convert) {
  std::vector<Kind> typed(burst.size());
  std::ranges::transform(burst, typed.begin(), convert);
  return typed.size() == 1 ? qp.post(typed.front()) : qp.post(typed);
}

}  // namespace

Connection::Side::Side(Home home, Transport transport, const QpSizes& sizes) : cq{home.cq} {
  QpOptions options{.cq = cq, .sizes = sizes};
  if (transport == Transport::rc) options.allow = every_remote_right;
  qp = home.pd.create_qp(transport, options);
  require(qp.sizes().send_depth >= sizes.send_depth && qp.sizes().receive_depth >= sizes.receive_depth,
          "at least the depths asked for");
  require(qp.sizes().send_depth <= request_slots, "a send queue of about the depth asked for");
  memory.emplace(home.pd, slot_offset(request_slots + qp.sizes().receive_depth));
}

Connection::Connection(Dice& dice, Home from, Home to, std::function<void()> barrier)
    : dice_{dice},
      barrier_{std::move(barrier)},
      transport_{pick_transport(dice)},
      receiver_{to, transport_, pick_sizes(dice)},
      sender_{from, transport_, pick_sizes(dice)} {
  start();
  if (transport_ != Transport::ud) return;
  const Endpoint target = receiver_.qp.endpoint();
  address_ = from.pd.create_address({target.lid});
  destination_ = address_.to(target.qpn, target.qkey);
}

void Connection::start() {
  state_ = ready_to_send;
  receiver_.memory->set_word(0, counter_);
  if (transport_ != Transport::ud) return connect(sender_.qp, receiver_.qp, {smallest_mtu << dice_.below(3)});
  for (Side* side : {&sender_, &receiver_}) {
    side->qp.modify({.state = init, .port = 1, .pkey_index = 0, .qkey = 1});
    side->qp.modify({.state = ready_to_receive});
    side->qp.modify({.state = ready_to_send, .send_psn = 0});
  }
}

void Connection::restart() {
  for (Side* side : {&sender_, &receiver_}) {
    side->qp.modify({.state = reset});
    side->queue.clear();
  }
  unsent_.clear();
  barrier_();  // or the new connection could take a packet of the old one
  start();
}

void Connection::modify() {
  if (state_ == error || dice_.one_in(5)) return restart();
  if (dice_.one_in(4)) {
    state_ = error;
    sender_.qp.modify({.state = error});
    receiver_.qp.modify({.state = error});
  } else if (state_ == ready_to_send) {
    state_ = send_drained;
    sender_.qp.modify({.state = send_drained});
  } else {
    require(eventually([this] {
              barrier_();
              return !sender_.qp.query().attributes->draining;
            }),
            "the send queue to drain");
    state_ = ready_to_send;
    sender_.queue.lift_bars();
    sender_.qp.modify({.state = ready_to_send});
  }
}

Connection::Message Connection::invent_message() {
  Message message;
  message.bytes.resize(dice_.below(dice_.one_in(2) ? most_bytes : 32));
  fill(message.bytes, dice_.any());
  if (dice_.one_in(3)) message.immediate = dice_.below(UINT32_MAX);
  return message;
}

void Connection::expect_posted(Side& side, Posted posted, std::size_t fits, std::size_t count) {
  require(posted.count == fits, "a queue to take all that it has room for");
  require(posted.why == (fits == count ? Refusal::none : Refusal::queue_full), "only a full queue to refuse");
  side.refused += fits < count;
}

void Connection::post_receives(std::uint32_t count) {
  const std::uint32_t depth = receiver_.qp.sizes().receive_depth;
  const std::size_t fits = std::min<std::size_t>(count, depth - receiver_.queue.pending().size());
  const std::uint32_t header = transport_ == Transport::ud ? grh_bytes : 0;
  std::vector<Receive> burst(count);
  for (Receive& receive : std::span{burst}.first(fits)) {
    const std::size_t offset = slot_offset(request_slots + receiver_.queue.posted() % depth);
    const Message& message = unsent_.emplace_back(invent_message());
    const auto length = static_cast<std::uint32_t>(message.bytes.size());
    receive = {dice_.any(), receiver_.memory->slice(offset, slot_bytes)};
    receiver_.queue.post({receive.id, Operation::receive, true, header + length, message.immediate,
                          receiver_.memory->bytes(offset + header, length), message.bytes, state_ == error});
  }
  expect_posted(receiver_, count == 1 ? receiver_.qp.post(burst[0]) : receiver_.qp.post(burst), fits, count);
}

/// Makes `bytes` what the request sends.
void Connection::load(Request& request, Slice& local, std::size_t offset, View bytes) {
  const auto place = sender_.memory->bytes(offset, bytes.size());
  std::ranges::copy(bytes, place.begin());
  if (local.length > sender_.qp.sizes().inline_bytes || dice_.one_in(2)) return;
  local = inline_bytes(place.data(), local.length);
  request.flags = request.flags | Flags::inline_data;
}

Request Connection::prepare(Operation operation, Slice& local) {
  const std::size_t offset = slot_offset(sender_.queue.posted() % request_slots);
  Message message = operation == Operation::send ? unsent_.front() : invent_message();
  if (operation == Operation::fetch_add) {
    message.bytes.resize(word_bytes);
    std::memcpy(message.bytes.data(), &counter_, word_bytes);
  }
  const auto length = static_cast<std::uint32_t>(message.bytes.size());
  const bool signalled = !dice_.one_in(4);
  local = sender_.memory->slice(offset, length);
  Request request{dice_.any(), operation, signalled ? Flags::none : Flags::unsignalled, &local, 1};
  request.remote = receiver_.memory->remote(offset);
  request.destination = destination_;
  Pending pending{request.id,
                  operation,
                  signalled,
                  length,
                  {},
                  sender_.memory->bytes(offset, length),
                  message.bytes,
                  state_ != ready_to_send};

  if (operation == Operation::send) {
    unsent_.pop_front();
    load(request, local, offset, message.bytes);
    if (message.immediate) request.flags = request.flags | Flags::with_immediate;
    request.immediate = message.immediate.value_or(0);
  } else if (operation == Operation::write) {
    load(request, local, offset, message.bytes);
    pending.lands_in = receiver_.memory->bytes(offset, length);
  } else if (operation == Operation::read) {
    std::ranges::copy(message.bytes, receiver_.memory->bytes(offset, length).begin());
  } else {
    request.remote = receiver_.memory->remote(0);
    request.operand = dice_.any();
    counter_ += request.operand;
  }
  sender_.queue.post(std::move(pending));
  return request;
}

/// As general requests or, since each has code of its own, as the typed ones.
Posted Connection::post(std::span<const Request> burst) {
  QueuePair& qp = sender_.qp;
  if (dice_.one_in(4)) return qp.post(burst);
  const Operation operation = burst.front().operation;
  if (transport_ == Transport::ud)
    return post_as<Datagram>(qp, burst, [](const Request& r) {
      return Datagram{r.id, *r.local, r.destination, r.flags, r.immediate};
    });
  if (operation == Operation::send)
    return post_as<Send>(qp, burst, [](const Request& r) {
      return Send{r.id, *r.local, r.flags, r.immediate};
    });
  if (operation == Operation::write)
    return post_as<Write>(qp, burst, [](const Request& r) {
      return Write{r.id, *r.local, r.remote, r.flags};
    });
  if (operation == Operation::read)
    return post_as<Read>(qp, burst, [](const Request& r) { return Read{r.id, *r.local, r.remote, r.flags}; });
  return post_as<FetchAdd>(qp, burst, [](const Request& r) {
    return FetchAdd{r.id, *r.local, r.remote, r.operand, r.flags};
  });
}

void Connection::post_requests(std::uint32_t count) {
  constexpr Operation choices[] = {Operation::send, Operation::write, Operation::read, Operation::fetch_add};
  const Operation operation = transport_ == Transport::rc ? choices[dice_.below(4)] : Operation::send;
  if (operation == Operation::send) count = std::min<std::size_t>(count, unsent_.size());
  if (count == 0) return;
  const std::size_t room = sender_.qp.sizes().send_depth - sender_.queue.pending().size();
  const std::size_t fits = std::min<std::size_t>(count, room);

  // Those past the room are well formed, but have no slot of memory and must not run.
  std::vector locals(count, sender_.memory->slice(0, word_bytes));
  std::vector<Request> burst(count, {0, operation, Flags::none, &locals.back(), 1, 0, {}, destination_});
  for (std::size_t i = 0; i < fits; ++i) burst[i] = prepare(operation, locals[i]);
  expect_posted(sender_, post(burst), fits, count);
}

bool Connection::take(const CompletionQueue& cq, const Completion& completion) {
  for (Side* side : {&sender_, &receiver_}) {
    if (&side->cq != &cq || side->qp.number() != completion.qpn) continue;
    side->queue.complete(completion, state_ == error);
    return true;
  }
  return false;
}

void Connection::audit() {
  require(sender_.qp.state() == state_, "the sender's state");
  require(receiver_.qp.state() == (state_ == error ? error : ready_to_send), "the receiver's state");
  const QpCounters sent = sender_.qp.counters();
  require(sent.sends_posted == sender_.queue.posted(), "the count of sends posted");
  require(sent.sends_finished == sender_.queue.finished(), "the count of sends finished");
  require(sent.failed_completions == sender_.queue.failed(), "the count of failed sends");
  require(sent.refused_posts == sender_.refused, "the count of refused sends");
  const QpCounters received = receiver_.qp.counters();
  require(received.receives_posted == receiver_.queue.posted(), "the count of receives posted");
  require(received.receives_finished == receiver_.queue.finished(), "the count of receives finished");
  require(received.failed_completions == receiver_.queue.failed(), "the count of failed receives");
  require(received.refused_posts == receiver_.refused, "the count of refused receives");
}

std::uint64_t Connection::outstanding(const CompletionQueue& cq) const {
  std::uint64_t sum = 0;
  for (const Side* side : {&sender_, &receiver_})
    if (&side->cq == &cq) sum += side->queue.pending().size();
  return sum;
}

std::uint64_t Connection::demand(const CompletionQueue& cq) const {
  std::uint64_t sum = 0;
  for (const Side* side : {&sender_, &receiver_})
    if (&side->cq == &cq) sum += side->qp.sizes().send_depth + side->qp.sizes().receive_depth;
  return sum;
}

bool Connection::owes_a_completion(const CompletionQueue& cq) const {
  if (state_ == send_drained) return false;
  if (&sender_.cq == &cq && sender_.queue.owes_a_completion()) return true;
  const std::size_t idle_receives = state_ == error ? 0 : unsent_.size();
  return &receiver_.cq == &cq && receiver_.queue.pending().size() > idle_receives;
}

}  // namespace barehca::conformance
