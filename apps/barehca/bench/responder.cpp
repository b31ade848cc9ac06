#include "apps/barehca/bench/responder.hpp"

#include "apps/barehca/bench/pattern.hpp"
#include "lib/base/fail.hpp"

namespace barehca::cli::bench {
namespace {

Access access_for(Verb operation) {
  constexpr std::array by_verb{Access::remote_write, Access::remote_read, Access::none,
                               Access::remote_atomic};
  return by_verb.at(value_of(operation));
}

}  // namespace

Welcome Responder::greet(const Greeting& greeting) {
  check_workload(greeting.workload);
  workload_ = greeting.workload;
  side_.emplace(station_, workload_, access_for(workload_.operation));
  side_->connect(greeting.endpoints);
  const DeviceInfo& info = station_.device.info();
  return {info.name, info.model, side_->endpoints(), side_->region.remote(), station_.buffer.size()};
}

void Responder::check_round(const Round& round) const {
  const bool fits =
      round.size != 0 && round.slots != 0 && round.slots <= station_.buffer.size() / slot_bytes(round.size);
  const bool countable =
      round.count <= (workload_.verify ? std::min(round.slots, max_round_messages) : max_round_messages);
  if (round_ || !fits || !countable || (workload_.operation == Verb::atomic && round.size != atomic_size)) {
    fail(std::errc::protocol_error, "cannot serve a round of {} messages of {} bytes in {} slots",
         round.count, round.size, round.slots);
  }
}

void Responder::prepare(const Round& round) {
  check_round(round);
  round_ = round;
  const bool is_source = workload_.operation == Verb::read || workload_.operation == Verb::atomic;
  for (u64 message = round.first; workload_.verify && message < round.end(); ++message) {
    const Pattern pattern{message, round.size};
    is_source ? pattern.fill(payload_of(message)) : pattern.spoil(payload_of(message));
  }

  if (!workload_.consumes_receives()) return;
  for (u64 message = round.first; message < round.end(); ++message) {
    const Slice slot = side_->region.slice(round.offset_of(message), header_bytes() + round.size);
    barehca::check(side_->qps[workload_.qp_of(message)].post(Receive{message, slot}));
  }
  expected_ = round.count;
}

bool Responder::poll() {
  const auto completions = side_->poll();
  for (const Completion& completion : completions) {
    if (completion.operation != Operation::send) arrived(completion);
  }
  return !completions.empty();
}

void Responder::arrived(const Completion& completion) {
  if (completion.bytes != header_bytes() + round_->size) {
    fail(std::errc::bad_message, "message {} arrived with {} bytes, not {}", completion.id, completion.bytes,
         header_bytes() + round_->size);
  }
  --expected_;
  if (!workload_.answered()) return;

  const u32 index = workload_.qp_of(completion.id);
  QueuePair& qp = side_->qps[index];
  const Slice nothing = side_->region.slice(0, 0);
  barehca::check(workload_.transport == Transport::ud
                     ? qp.post(Datagram{.from = nothing, .to = side_->destinations[index]})
                     : qp.post(Send{.from = nothing}));
}

Verdict Responder::check() {
  if (!round_) fail(std::errc::protocol_error, "asked to check a round before any was prepared");
  for (Patience patience{station_.timeout}; expecting();) patience.polled(poll(), "a message to arrive");

  Verdict verdict;
  if (workload_.verify && workload_.operation != Verb::read) {
    for (u64 message = round_->first; message < round_->end(); ++message) verdict += check_message(message);
  }
  round_.reset();
  return verdict;
}

Verdict Responder::check_message(u64 message) const {
  const Pattern pattern{message, round_->size};
  if (workload_.operation != Verb::atomic) return pattern.check(payload_of(message));

  std::array<u8, atomic_size> before{};
  store(before.data(), load<u64>(payload_of(message)) - pattern.addend());
  Verdict verdict = pattern.check(before.data());
  verdict.verified_bytes = 0;  // the requester counts them, with the value that it fetched
  return verdict;
}

u8* Responder::payload_of(u64 message) const {
  return station_.buffer.data() + round_->offset_of(message) + header_bytes();
}

}  // namespace barehca::cli::bench
