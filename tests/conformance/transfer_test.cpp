// What RC and UC queue pairs carry.
#include "tests/conformance/pair.hpp"

namespace barehca::conformance {
namespace {

using Rc = Fixture;
using Uc = Fixture;
using Atomics = Fixture;

constexpr std::uint32_t immediate = 0x01020304;
constexpr std::uint32_t mebibyte = 1U << 20;

/// Around one and two packets of every MTU.
constexpr std::uint32_t lengths[] = {1,    3,    4,    255,  256,  257,  1023, 2047,
                                     2048, 2049, 4095, 4096, 4097, 8192, 8193};

void send_every_length(const Plan& plan) {
  auto [client, server] = connected_pair(plan);
  for (const std::uint32_t length : lengths) {
    SCOPED_TRACE(length);
    fill(client.memory.bytes(1, length), length);
    const auto beyond = server.memory.copy(3 + length, 16);
    check(server.qp.post(Receive{7, server.memory.slice(3, length + 16)}));
    check(client.qp.post(Send{8, client.memory.slice(1, length)}));

    const Completion sent = next(client.cq);
    EXPECT_EQ(sent.id, 8U);
    EXPECT_EQ(sent.operation, Operation::send);
    EXPECT_EQ(sent.qpn, client.qp.number());
    const Completion received = next(server.cq);
    EXPECT_EQ(received.id, 7U);
    EXPECT_EQ(received.operation, Operation::receive);
    EXPECT_EQ(received.qpn, server.qp.number());
    EXPECT_EQ(received.bytes, length);
    EXPECT_FALSE(has(received.flags, CompletionFlags::with_immediate));
    EXPECT_TRUE(same(server.memory.bytes(3, length), client.memory.bytes(1, length)));
    EXPECT_TRUE(same(server.memory.bytes(3 + length, 16), beyond));
  }
}

void send_with_immediate(const Plan& plan) {
  auto [client, server] = connected_pair(plan);
  for (const std::uint32_t length : {10U, 9000U}) {
    check(server.qp.post(Receive{1, server.memory.slice(0, length)}));
    check(client.qp.post(Send{2, client.memory.slice(0, length), Flags::with_immediate, immediate + length}));
    const Completion received = next(server.cq);
    EXPECT_EQ(received.operation, Operation::receive);
    EXPECT_TRUE(has(received.flags, CompletionFlags::with_immediate));
    EXPECT_EQ(received.immediate, immediate + length);
    EXPECT_EQ(received.bytes, length);
    EXPECT_TRUE(same(server.memory.bytes(0, length), client.memory.bytes(0, length)));
    EXPECT_EQ(next(client.cq).operation, Operation::send);
  }
}

void write_with_immediate(const Plan& plan) {
  auto [client, server] = connected_pair(plan);
  const auto receive_space = server.memory.copy(0, 64);
  for (const std::uint32_t length : {10U, 9000U}) {
    check(server.qp.post(Receive{1, server.memory.slice(0, 64)}));
    check(client.qp.post(Write{2, client.memory.slice(0, length), server.memory.remote(64),
                               Flags::with_immediate, immediate}));
    const Completion arrived = next(server.cq);
    EXPECT_EQ(arrived.id, 1U);
    EXPECT_EQ(arrived.operation, Operation::write_arrived);
    EXPECT_TRUE(has(arrived.flags, CompletionFlags::with_immediate));
    EXPECT_EQ(arrived.immediate, immediate);
    EXPECT_EQ(arrived.bytes, length);
    EXPECT_TRUE(same(server.memory.bytes(64, length), client.memory.bytes(0, length)));
    EXPECT_TRUE(same(server.memory.bytes(0, 64), receive_space));
    EXPECT_EQ(next(client.cq).operation, Operation::write);
  }
}

TEST_F(Rc, SendsEveryLength) { send_every_length({}); }
TEST_F(Rc, SendsAtTheSmallestMtu) { send_every_length({.connect = {.max_mtu = 256}}); }
TEST_F(Rc, SendsWithAGlobalRoute) { send_every_length({.connect = {.global_route = true}}); }
TEST_F(Rc, SendsWithImmediate) { send_with_immediate({}); }
TEST_F(Rc, WritesWithImmediate) { write_with_immediate({}); }

TEST_F(Rc, WritesEveryLengthUnnoticedByThePeer) {
  auto [client, server] = connected_pair();
  check(server.qp.post(Receive{1, server.memory.slice(0, 1)}));
  for (const std::uint32_t length : lengths) {
    SCOPED_TRACE(length);
    fill(client.memory.bytes(0, length), length);
    const auto beyond = server.memory.copy(5 + length, 16);
    check(client.qp.post(Write{2, client.memory.slice(0, length), server.memory.remote(5)}));
    EXPECT_EQ(next(client.cq).operation, Operation::write);
    EXPECT_TRUE(same(server.memory.bytes(5, length), client.memory.bytes(0, length)));
    EXPECT_TRUE(same(server.memory.bytes(5 + length, 16), beyond));
  }
  EXPECT_TRUE(is_empty(server.cq));
}

TEST_F_IF(Rc, ReadsEveryLength, offers(Capability::rdma_read)) {
  auto [client, server] = connected_pair();
  for (const std::uint32_t length : lengths) {
    SCOPED_TRACE(length);
    fill(server.memory.bytes(7, length), length);
    check(client.qp.post(Read{1, client.memory.slice(2, length), server.memory.remote(7)}));
    const Completion read = next(client.cq);
    EXPECT_EQ(read.operation, Operation::read);
    EXPECT_EQ(read.bytes, length);
    EXPECT_TRUE(same(client.memory.bytes(2, length), server.memory.bytes(7, length)));
  }
}

TEST_F_IF(Rc, QueuesMoreReadsThanMayBeInFlight, offers(Capability::rdma_read)) {
  auto [client, server] = connected_pair();
  std::vector<Read> reads(128);
  for (std::uint32_t i = 0; i < reads.size(); ++i)
    reads[i] = {i, client.memory.slice(i * 100, 100), server.memory.remote(i * 100)};
  check(client.qp.post(reads));
  ASSERT_TRUE(complete_in_order(client.cq, 0, reads.size()));
  EXPECT_TRUE(same(client.memory.bytes(0, 12800), server.memory.bytes(0, 12800)));
}

TEST_F_IF(Rc, MovesMessagesOfSeveralMebibytes, offers(Capability::rdma_read)) {
  constexpr std::uint32_t length = 3 * mebibyte + 1;
  auto [client, server] = connected_pair({.bytes = length});
  const Slice whole = client.memory.slice(0, length);
  const auto arrived = [](End& one, End& other) {
    return same(one.memory.bytes(0, length), other.memory.bytes(0, length));
  };
  check(client.qp.post(Write{1, whole, server.memory.remote()}));
  ASSERT_TRUE(completes(client.cq, 1));
  EXPECT_TRUE(arrived(server, client));

  fill(server.memory.bytes(0, length), 2);
  check(client.qp.post(Read{2, whole, server.memory.remote()}));
  EXPECT_EQ(next(client.cq).bytes, length);
  EXPECT_TRUE(arrived(client, server));

  fill(client.memory.bytes(0, length), 3);
  check(server.qp.post(Receive{3, server.memory.slice(0, length)}));
  check(client.qp.post(Send{3, whole}));
  EXPECT_EQ(next(server.cq).bytes, length);
  EXPECT_TRUE(arrived(server, client));
}

TEST_F_IF(Rc, CarriesZeroLengthRequests, offers(Capability::rdma_read)) {
  auto [client, server] = connected_pair();
  check(server.qp.post(Receive{0, server.memory.slice(0, 8)}));
  check(server.qp.post(Receive{1, Slice{}}));
  check(server.qp.post(ScatterReceive{2, nullptr, 0}));
  // InfiniBand checks no key for a transfer of no bytes.
  check(client.qp.post(Send{0, client.memory.slice(0, 0)}));
  check(client.qp.post(Request{.id = 1, .operation = Operation::send}));
  check(client.qp.post(Write{2, Slice{}, Remote{}, Flags::with_immediate, immediate}));
  check(client.qp.post(Write{3, Slice{}, Remote{}}));
  check(client.qp.post(Read{4, Slice{}, Remote{}}));
  EXPECT_TRUE(complete_in_order(client.cq, 0, 5));
  for (std::uint64_t id = 0; id < 3; ++id) {
    const Completion received = next(server.cq);
    EXPECT_EQ(received.id, id);
    EXPECT_EQ(received.bytes, 0U);
  }
}

TEST_F(Rc, GathersAndScattersAtDifferentBoundaries) {
  auto [client, server] = connected_pair({.sizes = {.gather = 4, .scatter = 4}});
  const Slice from[] = {client.memory.slice(9000, 1), client.memory.slice(0, 0),
                        client.memory.slice(100, 5000), client.memory.slice(7000, 99)};
  const Slice into[] = {server.memory.slice(8000, 2000), server.memory.slice(0, 0),
                        server.memory.slice(10, 7), server.memory.slice(1000, 6000)};
  check(server.qp.post(ScatterReceive{1, into, 4}));
  check(client.qp.post(Request{.id = 2, .operation = Operation::send, .local = from, .local_count = 4}));
  EXPECT_EQ(next(server.cq).bytes, 5100U);
  EXPECT_TRUE(same(server.memory.bytes(8000, 1), client.memory.bytes(9000, 1)));
  EXPECT_TRUE(same(server.memory.bytes(8001, 1999), client.memory.bytes(100, 1999)));
  EXPECT_TRUE(same(server.memory.bytes(10, 7), client.memory.bytes(2099, 7)));
  EXPECT_TRUE(same(server.memory.bytes(1000, 2994), client.memory.bytes(2106, 2994)));
  EXPECT_TRUE(same(server.memory.bytes(3994, 99), client.memory.bytes(7000, 99)));
}

TEST_F(Rc, ShortScatterListDoesNotInheritFromTheLastLap) {
  auto [client, server] = connected_pair({.sizes = {.receive_depth = 2, .scatter = 2}});
  const Slice into[] = {server.memory.slice(0, 8), server.memory.slice(8, 8)};
  for (std::uint32_t i = 0; i < 2 * server.qp.sizes().receive_depth; ++i) {
    check(server.qp.post(ScatterReceive{i, into, 2}));
    check(client.qp.post(Send{i, client.memory.slice(0, 16)}));
    ASSERT_TRUE(completes(server.cq, i));
    ASSERT_TRUE(completes(client.cq, i));
  }
  check(server.qp.post(Receive{99, into[0]}));
  check(client.qp.post(Send{99, client.memory.slice(0, 16)}));
  EXPECT_TRUE(completes(server.cq, 99, Status::local_length_error));
}

TEST_F(Rc, InlineDataIsCopiedBeforePostReturns) {
  auto [client, server] = connected_pair({.sizes = {.gather = 2, .inline_bytes = 24}});
  client.qp.modify({.state = QpState::send_drained, .notify_when_drained = true});
  ASSERT_TRUE(raises(device(), EventKind::qp_drained, client.qp));
  std::string text = "unregistered bytes";
  const Slice parts[] = {inline_bytes(&text[13], 5), inline_bytes(text.data(), 12)};
  check(client.qp.post(Request{.id = 1,
                               .operation = Operation::write,
                               .flags = Flags::inline_data,
                               .local = parts,
                               .local_count = 2,
                               .remote = server.memory.remote()}));
  fill({reinterpret_cast<std::uint8_t*>(text.data()), text.size()}, 1);
  client.qp.modify({.state = QpState::ready_to_send});
  ASSERT_TRUE(completes(client.cq, 1));
  const auto arrived = server.memory.bytes(0, 17);
  EXPECT_EQ(std::string(arrived.begin(), arrived.end()), "bytesunregistered");
}

TEST_F_IF(Rc, FenceHoldsAWriteUntilTheReadBeforeItEnds, offers(Capability::rdma_read)) {
  constexpr std::uint32_t length = 32768;
  auto [client, server] = connected_pair({.bytes = 2 * length});
  const Slice relay = client.memory.slice(0, length);
  const Request read{1, Operation::read, Flags::unsignalled, &relay, 1, 0, server.memory.remote(0)};
  const Request write{2, Operation::write, Flags::fence, &relay, 1, 0, server.memory.remote(length)};

  // A card may be told of the fence differently for the first request of a burst and for the others.
  check(client.qp.post(std::array{read, write}));
  ASSERT_TRUE(completes(client.cq, 2));
  EXPECT_TRUE(same(server.memory.bytes(length, length), server.memory.bytes(0, length)));

  fill(server.memory.bytes(0, length), 1);
  check(client.qp.post(read));
  check(client.qp.post(Write{3, relay, server.memory.remote(length), Flags::fence}));
  ASSERT_TRUE(completes(client.cq, 3));
  EXPECT_TRUE(same(server.memory.bytes(length, length), server.memory.bytes(0, length)));
}

TEST_F(Rc, UnsignalledRequestsRunAndASignalledOneFreesTheirSlots) {
  auto [client, server] = connected_pair({.sizes = {.send_depth = 16}});
  const std::uint32_t depth = client.qp.sizes().send_depth;
  auto burst = writes(client, server, depth);
  for (Write& write : std::span{burst}.first(depth - 1)) write.flags = Flags::unsignalled;
  for (std::uint64_t lap = 0; lap < 3; ++lap) {
    fill(client.memory.bytes(0, depth * 8), lap);
    check(client.qp.post(burst));
    ASSERT_TRUE(completes(client.cq, depth - 1));
    EXPECT_TRUE(is_empty(client.cq));
    EXPECT_TRUE(same(server.memory.bytes(0, depth * 8), client.memory.bytes(0, depth * 8)));
  }
}

TEST_F(Rc, KeepsAllSixtyFourBitsOfAnId) {
  auto [client, server] = connected_pair();
  check(server.qp.post(Receive{0xfedcba9876543210, server.memory.slice(0, 1)}));
  check(client.qp.post(Send{UINT64_MAX, client.memory.slice(0, 1)}));
  EXPECT_TRUE(completes(server.cq, 0xfedcba9876543210));
  EXPECT_TRUE(completes(client.cq, UINT64_MAX));
}

TEST_F(Rc, ReportsReceivesToTheirOwnCq) {
  End client{device()};
  End server{peer()};
  auto receive_cq = peer().create_cq();
  server.qp = server.pd.create_rc({.cq = server.cq, .receive_cq = &receive_cq});
  connect(client.qp, server.qp);
  check(server.qp.post(Receive{1, server.memory.slice(0, 8)}));
  check(client.qp.post(Receive{2, client.memory.slice(8, 8)}));
  check(client.qp.post(Send{3, client.memory.slice(0, 8)}));
  check(server.qp.post(Send{4, server.memory.slice(8, 8)}));
  EXPECT_TRUE(completes(receive_cq, 1));
  EXPECT_TRUE(completes(server.cq, 4));
  EXPECT_TRUE(is_empty(receive_cq));
  EXPECT_TRUE(is_empty(server.cq));
}

TEST_F_IF(Uc, SendsEveryLength, offers(Capability::uc)) { send_every_length({Transport::uc}); }
TEST_F_IF(Uc, SendsWithImmediate, offers(Capability::uc)) { send_with_immediate({Transport::uc}); }
TEST_F_IF(Uc, WritesWithImmediate, offers(Capability::uc)) { write_with_immediate({Transport::uc}); }

TEST_F_IF(Uc, DropsAMessageThatFindsNoReceiveAndCarriesOn, offers(Capability::uc)) {
  auto [client, server] = connected_pair({Transport::uc});
  check(client.qp.post(Send{1, client.memory.slice(0, 5000)}));
  ASSERT_TRUE(completes(client.cq, 1));
  settle();
  check(server.qp.post(Receive{2, server.memory.slice(0, 8000)}));
  check(client.qp.post(Send{3, client.memory.slice(100, 30)}));
  EXPECT_EQ(next(server.cq).bytes, 30U);
  EXPECT_TRUE(same(server.memory.bytes(0, 30), client.memory.bytes(100, 30)));
}

constexpr std::uint64_t start = 0x0102030405060708;

TEST_F_IF(Atomics, CompareSwapSwapsOnlyOnAMatch, offers(Capability::atomics)) {
  constexpr std::uint64_t replacement = 0xf1f2f3f4f5f6f7f8;
  auto [client, server] = connected_pair();
  server.memory.set_word(16, start);
  check(client.qp.post(CompareSwap{1, client.memory.slice(0, 8), server.memory.remote(16), start + 1, 5}));
  const Completion missed = next(client.cq);
  EXPECT_EQ(missed.operation, Operation::compare_swap);
  EXPECT_EQ(missed.bytes, 8U);
  EXPECT_EQ(client.memory.word(0), start);
  EXPECT_EQ(server.memory.word(16), start);

  check(client.qp.post(
      CompareSwap{2, client.memory.slice(8, 8), server.memory.remote(16), start, replacement}));
  ASSERT_TRUE(completes(client.cq, 2));
  EXPECT_EQ(client.memory.word(8), start);
  EXPECT_EQ(server.memory.word(16), replacement);
}

TEST_F_IF(Atomics, FetchAddReturnsEachEarlierValue, offers(Capability::atomics)) {
  constexpr std::uint64_t step = 0xfffffffff;  // carries between bytes, so their order shows
  auto [client, server] = connected_pair();
  server.memory.set_word(0, start);
  std::vector<FetchAdd> adds(40);
  for (std::uint32_t i = 0; i < adds.size(); ++i)
    adds[i] = {i, client.memory.slice(i * 8, 8), server.memory.remote(), step};
  check(client.qp.post(adds));
  for (std::uint32_t i = 0; i < adds.size(); ++i) {
    ASSERT_EQ(next(client.cq).operation, Operation::fetch_add);
    EXPECT_EQ(client.memory.word(i * 8), start + i * step);
  }
  EXPECT_EQ(server.memory.word(0), start + adds.size() * step);
}

TEST_F_IF(Atomics, RunAsGeneralRequestsToo, offers(Capability::atomics)) {
  auto [client, server] = connected_pair();
  server.memory.set_word(0, UINT64_MAX);
  const Slice results[] = {client.memory.slice(0, 8), client.memory.slice(8, 8)};
  const Remote target = server.memory.remote();
  const Request requests[] = {
      {1, Operation::fetch_add, Flags::none, &results[0], 1, 0, target, {}, 3},
      {2, Operation::compare_swap, Flags::none, &results[1], 1, 0, target, {}, start, 2},
  };
  check(client.qp.post(requests));
  ASSERT_TRUE(complete_in_order(client.cq, 1, 2));
  EXPECT_EQ(client.memory.word(0), UINT64_MAX);
  EXPECT_EQ(client.memory.word(8), 2U);
  EXPECT_EQ(server.memory.word(0), start);
}

}  // namespace
}  // namespace barehca::conformance
