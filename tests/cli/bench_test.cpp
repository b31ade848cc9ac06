// What the command line cannot reach: a single wrong byte, and a client and a server on one model cable.
#include <gtest/gtest.h>

#include <future>
#include <set>

#include "apps/barehca/bench/measure.hpp"
#include "apps/barehca/bench/pattern.hpp"
#include "apps/barehca/bench/protocol.hpp"

namespace barehca::cli::bench {
namespace {

constexpr Seconds timeout{120};

TEST(Pattern, NoWrongBitPasses) {
  for (const u32 size : {1U, 7U, 8U, 9U, 67U}) {
    const Pattern pattern{3, size};
    std::vector<u8> bytes(size);
    pattern.fill(bytes.data());
    EXPECT_EQ(pattern.check(bytes.data()).verified_bytes, size);
    for (u32 bit = 0; bit < size * 8; ++bit) {
      std::vector<u8> wrong = bytes;
      wrong[bit / 8] ^= 1U << (bit % 8);
      const Verdict verdict = pattern.check(wrong.data());
      EXPECT_EQ(verdict.errors, 1U);
      EXPECT_EQ(verdict.verified_bytes, 0U);
      EXPECT_TRUE(verdict.first_error.starts_with("byte " + std::to_string(bit / 8) + " of"))
          << verdict.first_error;
    }
  }
}

TEST(Pattern, SpoilingLeavesNoByteRight) {
  std::array<u8, 21> right{}, spoilt{};
  Pattern{5, right.size()}.fill(right.data());
  Pattern{5, right.size()}.spoil(spoilt.data());
  for (std::size_t at = 0; at < right.size(); ++at) EXPECT_NE(right[at], spoilt[at]);
}

TEST(Pattern, NoWordRepeatsWithinOrBetweenMessages) {
  constexpr u32 messages = 64, words = 512;
  std::set<u64> seen;
  for (u32 message = 0; message < messages; ++message) {
    std::array<u64, words> contents{};
    Pattern{message, sizeof contents}.fill(reinterpret_cast<u8*>(contents.data()));
    seen.insert(contents.begin(), contents.end());
  }
  EXPECT_EQ(seen.size(), messages * words);
}

TEST(Latency, PercentilesAreByNearestRank) {
  std::vector<Clock::duration> samples;
  for (int microseconds = 2000; microseconds > 0; --microseconds) {
    samples.emplace_back(std::chrono::microseconds{microseconds});
  }
  const Latency latency = Latency::of(samples);
  EXPECT_EQ((std::array{latency.min, latency.p50, latency.p90, latency.p99, latency.p999, latency.max}),
            (std::array<double, 6>{1, 1000, 1800, 1980, 1998, 2000}));
  EXPECT_EQ(Latency::of({std::chrono::microseconds{7}}).p999, 7);
}

/// Changes one byte of a buffer after a round has moved, and before it is checked.
class Saboteur : public Responder {
 public:
  Saboteur(const Station& station, u8& victim) : Responder{station}, victim_{victim} {}

  Verdict check() override {
    for (Patience patience{timeout()}; expecting();) patience.polled(poll(), "the round");
    victim_ ^= 1;
    return Responder::check();
  }

 private:
  u8& victim_;
};

class TwoCards : public testing::Test {
 protected:
  static constexpr u64 buffer_size = 64 * kibibyte;
  static constexpr u64 messages = 300;

  void SetUp() override {
    for (const Device* device : {&near_card, &far_card}) device->port(1).wait_active(timeout);
  }

  void TearDown() override { EXPECT_EQ(near_card.model()->broken_rules(), std::vector<std::string>{}); }

  /// Serves on a free port of the loopback address, in another thread.
  std::unique_ptr<Peer> connect_to(Responder& responder) {
    Listener listener{{"127.0.0.1", 0}};
    Connection client = Connection::connect(listener.address(), timeout);
    server = std::async(std::launch::async, [&responder, connection = listener.accept(timeout)]() mutable {
      return serve(connection, responder);
    });
    return make_remote_peer(std::move(client));
  }

  std::vector<u8> near_buffer = std::vector<u8>(buffer_size);
  std::vector<u8> far_buffer = std::vector<u8>(buffer_size);
  Device near_card = Device::open("model:sinai,cable=test");
  Device far_card = Device::open("model:arbel,cable=test");
  Station near{near_card, 1, near_buffer, timeout};
  Station far{far_card, 1, far_buffer, timeout};
  std::future<Served> server;
};

TEST_F(TwoCards, OneWrongByteIsOneError) {
  for (const Verb operation : {Verb::write, Verb::read, Verb::send, Verb::atomic}) {
    SCOPED_TRACE(operation_names.of(operation));
    const u32 size = operation == Verb::atomic ? atomic_size : 1001;
    const u64 last_byte_of_third = 2 * slot_bytes(size) + size - 1;
    Saboteur saboteur{far, (operation == Verb::read ? near_buffer : far_buffer)[last_byte_of_third]};
    Requester requester{near, {.operation = operation, .verify = true}, saboteur};
    const Verdict verdict = measure(requester, size, 10).verdict;
    EXPECT_EQ(verdict.errors, 1U);
    EXPECT_NE(verdict.first_error.find("in message 2 "), std::string::npos) << verdict.first_error;
  }
}

TEST_F(TwoCards, ClientAndServerRunEveryWorkload) {
  const std::pair<Verb, Transport> kinds[] = {{Verb::write, Transport::rc}, {Verb::read, Transport::rc},
                                              {Verb::send, Transport::rc},  {Verb::atomic, Transport::rc},
                                              {Verb::write, Transport::uc}, {Verb::send, Transport::uc},
                                              {Verb::send, Transport::ud}};
  for (const auto& [operation, transport] : kinds) {
    for (const bool latency : {false, true}) {
      SCOPED_TRACE(testing::Message{} << operation_names.of(operation) << transport_names.of(transport)
                                      << latency);
      const u32 size = operation == Verb::atomic ? atomic_size : 999;
      Responder responder{far};
      const auto peer = connect_to(responder);
      Requester requester{near, {operation, transport, 3, latency, true}, *peer};
      const Result result = measure(requester, size, messages);
      peer->finish();
      const Served served = server.get();
      EXPECT_EQ(result.verdict.verified_bytes, messages * size);
      EXPECT_EQ(result.verdict.errors, 0U);
      EXPECT_EQ(result.latency.has_value(), latency);
      EXPECT_EQ(served.workload.operation, operation);
      EXPECT_TRUE(requester.welcome().model && served.model);
    }
  }
}

TEST_F(TwoCards, TheClientLearnsOfTheServersWrongByte) {
  Saboteur saboteur{far, far_buffer[0]};
  const auto peer = connect_to(saboteur);
  Requester requester{near, {.verify = true}, *peer};
  const Verdict verdict = measure(requester, 100, 10).verdict;
  peer->finish();
  EXPECT_EQ(server.get().verdict.errors, 1U);
  EXPECT_EQ(verdict.errors, 1U);
  EXPECT_EQ(verdict.verified_bytes, 900U);
}

TEST_F(TwoCards, TheServerKeepsRoundsInsideItsBuffer) {
  const Round rounds[] = {
      {0, 1, buffer_size, 1}, {0, 1, 8, 0}, {0, 2, 8, 1}, {0, 1, 8, buffer_size}, {0, ~0U, 8, 1}};
  for (const Round& round : rounds) {
    Responder responder{far};
    const auto peer = connect_to(responder);
    const Requester requester{near, {.verify = true}, *peer};
    EXPECT_THROW(requester.check_size(buffer_size), Error);
    EXPECT_THROW(peer->prepare(round), Error);
    EXPECT_THROW(server.get(), Error);
  }
}

TEST_F(TwoCards, APulledCableIsAnErrorAndNoHang) {
  Responder responder{far};
  Requester requester{near, {}, responder};
  near_card.model()->pull_cable(1);
  EXPECT_THROW(measure(requester, 64, 1), Error);
}

}  // namespace
}  // namespace barehca::cli::bench
