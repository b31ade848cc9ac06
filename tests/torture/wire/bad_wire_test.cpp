// A cable that loses, repeats, reorders, delays and damages packets.
#include <numeric>

#include "tests/torture/wire/fixture.hpp"

namespace barehca::torture {
namespace {

using conformance::same;
using conformance::View;

struct Wire {
  const char* name;
  model::Impairments odds;
};

constexpr double tenth = 0.1;
const std::array bad_wires{
    Wire{"loss", {.loss = tenth}},
    Wire{"duplication", {.duplication = tenth}},
    Wire{"reordering", {.reordering = tenth}},
    Wire{"delay", {.delay = tenth}},
    Wire{"corruption", {.corruption = tenth}},
    Wire{"all at once",
         {.loss = tenth, .duplication = tenth, .reordering = tenth, .corruption = tenth, .delay = tenth}},
};

// Each message has a slot of its own in the memory at either end.
constexpr u32 mtu = 256;
constexpr u32 slot_bytes = 4 * mtu;
constexpr u32 messages = 48;
constexpr u32 word_bytes = sizeof(u64);

/// Longer than any retry takes, and than the cable holds a packet back.
constexpr Timeout until_quiet = 100ms;

Plan plan_for(Transport transport) {
  return {.transport = transport,
          .sizes = {.send_depth = messages, .receive_depth = 2 * messages},
          .bytes = 3 * messages * slot_bytes,
          .connect = {.max_mtu = mtu, .ack_timeout = 6}};
}

/// A mix of every operation on one new reliable connection.
class Round {
 public:
  Round(Testbed& bed, model::Random& random)
      : bed_{bed}, pair_{conformance::connected_pair(bed.client, bed.server, plan_for(Transport::rc))} {
    pair_.server.memory.set_word(counter_at, 0);
    client_before_ = pair_.client.memory.copy(0, counter_at);
    server_before_ = pair_.server.memory.copy(0, counter_at);
    for (u32 id = 0; id < messages; ++id) post(id, random);
    check(pair_.server.qp.post(
        Receive{messages, pair_.server.memory.slice(counter_at + word_bytes, slot_bytes)}));
  }

  /// Returns how many requests succeeded.
  u32 finish() {
    bed_.run_cards(until_quiet);
    const u32 succeeded = check_completions();
    check_arrivals(succeeded);
    for (u32 id = 0; id < succeeded; ++id) check_effect(id);
    // One that failed may have been executed, but not twice.
    const u64 counter = pair_.server.memory.word(counter_at);
    EXPECT_GE(counter, succeeded < messages ? sent_[succeeded].atomics_before : atomics_);
    EXPECT_LE(counter, atomics_);
    return succeeded;
  }

 private:
  static constexpr u32 counter_at = messages * slot_bytes;

  struct Sent {
    Operation operation;
    u32 length;
    u64 atomics_before;

    [[nodiscard]] bool arrives() const {
      return operation == Operation::send || operation == Operation::write;
    }
    [[nodiscard]] bool is_atomic() const { return !arrives() && operation != Operation::read; }
  };

  // Each atomic adds one to the counter, so the values that they find show any that ran twice.
  void post(u32 id, model::Random& random) {
    auto& [client, server] = pair_;
    Sent sent{Operation{static_cast<u8>(random.below(value_of(Operation::receive)))},
              static_cast<u32>(random.below(slot_bytes + 1)), atomics_};
    if (sent.is_atomic()) {
      sent.length = word_bytes;
      ++atomics_;
    }
    if (sent.arrives()) check(server.qp.post(Receive{id, server.memory.slice(id * slot_bytes, slot_bytes)}));
    const Slice local = client.memory.slice(id * slot_bytes, sent.length);
    check(client.qp.post(
        Request{.id = id,
                .operation = sent.operation,
                .flags = sent.arrives() ? Flags::with_immediate : Flags::none,
                .local = &local,
                .local_count = 1,
                .immediate = id,
                .remote = server.memory.remote(sent.is_atomic() ? counter_at : id * slot_bytes),
                .operand = sent.operation == Operation::compare_swap ? atomics_ : 1,
                .compare = sent.atomics_before}));
    sent_.push_back(sent);
  }

  /// Successes, and then perhaps one failure and the rest flushed.
  u32 check_completions() {
    const std::vector<Completion> done = drain(pair_.client.cq);
    EXPECT_EQ(done.size(), messages);
    const auto succeeded = static_cast<u32>(std::ranges::find_if_not(done, &Completion::ok) - done.begin());
    for (u32 id = 0; id < done.size(); ++id) {
      EXPECT_EQ(done[id].id, id);
      if (id < succeeded) continue;
      EXPECT_EQ(done[id].status, id == succeeded ? Status::retries_exceeded : Status::flushed);
    }
    return succeeded;
  }

  /// All that succeeded, and perhaps some that follow. A repeat would take a later one's receive.
  void check_arrivals(u32 succeeded) {
    const std::vector<Completion> arrived = drain(pair_.server.cq);
    auto next = arrived.begin();
    for (u32 id = 0; id < messages && (id < succeeded || next != arrived.end()); ++id) {
      if (!sent_[id].arrives()) continue;
      ASSERT_NE(next, arrived.end()) << "message " << id << " succeeded, but never arrived";
      EXPECT_EQ(std::tuple(next->status, next->id, next->immediate, next->bytes),
                std::tuple(Status::success, id, id, sent_[id].length));
      check_effect(id);
      ++next;
    }
    EXPECT_EQ(next, arrived.end()) << "more arrived than was sent";
  }

  void check_effect(u32 id) {
    const Sent& sent = sent_[id];
    const u32 at = id * slot_bytes;
    if (sent.is_atomic()) {
      EXPECT_EQ(pair_.client.memory.word(at), sent.atomics_before) << "atomic " << id;
      return;
    }
    const View from = View{sent.arrives() ? client_before_ : server_before_}.subspan(at, slot_bytes);
    const View old = View{sent.arrives() ? server_before_ : client_before_}.subspan(at, slot_bytes);
    const View now = (sent.arrives() ? pair_.server : pair_.client).memory.bytes(at, slot_bytes);
    EXPECT_TRUE(same(now.first(sent.length), from.first(sent.length))) << "in message " << id;
    EXPECT_TRUE(same(now.subspan(sent.length), old.subspan(sent.length))) << "after message " << id;
  }

  Testbed& bed_;
  conformance::Pair pair_;
  std::vector<u8> client_before_, server_before_;
  std::vector<Sent> sent_;
  u64 atomics_ = 0;
};

class BadWire : public OnEveryCard {
 protected:
  static u32 rounds() { return sized(6U, 400U); }
  static u64 messages_in_all() { return bad_wires.size() * rounds() * messages; }

  /// Returns the share of the requests that succeeded.
  double run_reliable_rounds() {
    u32 succeeded = 0;
    for (u32 round = 0; round < rounds() && !HasFailure(); ++round) succeeded += Round{bed, random}.finish();
    return succeeded / static_cast<double>(rounds() * messages);
  }

  /// Checks each message that arrives, and returns their numbers.
  std::vector<u32> run_unreliable_round(Transport transport) {
    auto [client, server] = connected_pair(plan_for(transport));
    const AddressHandle address = client.pd.create_address({.lid = server.qp.endpoint().lid});
    const bool datagrams = transport == Transport::ud;
    const u32 skipped = datagrams ? grh_bytes : 0;
    // A message may arrive twice. The slots for receives lie after those for writes.
    for (u32 slot = messages; slot < 3 * messages; ++slot)
      check(server.qp.post(Receive{slot, server.memory.slice(slot * slot_bytes, slot_bytes)}));
    std::vector<u32> lengths;
    for (u32 number = 0; number < messages; ++number) {
      lengths.push_back(static_cast<u32>(random.below(slot_bytes - skipped + 1)));
      const Slice local = client.memory.slice(number * slot_bytes, lengths.back());
      check(client.qp.post(
          Request{.id = number,
                  .operation = datagrams || number % 2 == 0 ? Operation::send : Operation::write,
                  .flags = Flags::with_immediate,
                  .local = &local,
                  .local_count = 1,
                  .immediate = number,
                  .remote = server.memory.remote(number * slot_bytes),
                  .destination = address.to(server.qp.number(), server.qp.endpoint().qkey)}));
    }
    bed.run_cards(until_quiet);
    EXPECT_TRUE(conformance::complete_in_order(client.cq, 0, messages));

    std::vector<u32> numbers;
    for (const Completion& arrived : drain(server.cq)) {
      const u32 number = numbers.emplace_back(check(arrived).immediate);
      const u64 slot = arrived.operation == Operation::write_arrived ? number : arrived.id;
      const View sent = client.memory.bytes(number * slot_bytes, lengths.at(number));
      EXPECT_TRUE(same(server.memory.bytes(slot * slot_bytes + skipped, arrived.bytes - skipped), sent));
    }
    return numbers;
  }

  void check_unreliable(Transport transport) {
    std::vector<u32> in_order(messages);
    std::iota(in_order.begin(), in_order.end(), 0);
    ASSERT_EQ(run_unreliable_round(transport), in_order) << "on a good wire";
    for (const Wire& wire : bad_wires) {
      SCOPED_TRACE(wire.name);
      bed.cable->impair(wire.odds);
      std::size_t arrived = 0;
      bool disturbed = false;
      for (u32 round = 0; round < rounds() && !HasFailure(); ++round) {
        const std::vector<u32> numbers = run_unreliable_round(transport);
        arrived += numbers.size();
        disturbed = disturbed || numbers != in_order;
      }
      EXPECT_TRUE(disturbed) << "the wire did no harm";
      EXPECT_GT(arrived, rounds() * messages / 10);
    }
    report(messages_in_all(),
           transport == Transport::uc ? "UC messages on bad wires" : "UD messages on bad wires");
  }
};

TEST_P(BadWire, RcDeliversEachMessageOnceInOrderAndIntactOrReportsAnError) {
  u32 repeats = 0;
  bed.to_server.admits = [&repeats, last = wire::Bth{}](const wire::Packet& packet) mutable {
    if (packet.bth.destination_qpn == last.destination_qpn && packet.bth.psn <= last.psn) ++repeats;
    last = packet.bth;
    return true;
  };
  for (const Wire& wire : bad_wires) {
    SCOPED_TRACE(wire.name);
    bed.cable->impair(wire.odds);
    repeats = 0;
    const double succeeded = run_reliable_rounds();
    RecordProperty(wire.name, std::to_string(succeeded));
    EXPECT_GT(succeeded, 0.6) << "giving up is for the unlucky few";
    EXPECT_GT(repeats, rounds()) << "the wire did no harm";
  }
  bed.to_server.admits = nullptr;
  report(messages_in_all(), "RC requests on bad wires");
}

TEST_P(BadWire, RcReportsAnErrorWhenTooLittleGetsThrough) {
  bed.cable->impair({.loss = 0.75, .duplication = tenth, .reordering = tenth, .corruption = tenth});
  EXPECT_LT(run_reliable_rounds(), 1);
}

TEST_P(BadWire, UcNeverDeliversADamagedMessage) { check_unreliable(Transport::uc); }

TEST_P(BadWire, UdNeverDeliversADamagedMessage) { check_unreliable(Transport::ud); }

RUN_ON_EVERY_CARD(BadWire);

}  // namespace
}  // namespace barehca::torture
