// barehca on the lab's first card, Linux and opensm on its second. It knows no family.
#include "lib/base/bytes.hpp"
#include "tests/lab/pair/linux_side.hpp"
#include "tests/lab/pair/pattern.hpp"

namespace barehca::lab {
namespace {

// Odd places, so that pages and packets do not line up.
constexpr std::uint32_t outbox = 3;
constexpr std::uint32_t inbox = side_memory_bytes / 2 + 5;
constexpr std::array<std::uint32_t, 6> message_sizes{1, 255, 2048, 2049, 70'001, 1'000'000};
constexpr std::uint32_t immediate = 0x01020304;

/// Opens both cards once for all tests.
class Cards : public testing::Environment {
 public:
  static inline std::unique_ptr<Side> ours;
  static inline std::unique_ptr<Side> theirs;

  void SetUp() override {
    ours = open_with_barehca(lab_card(0));
    auto linux_side = std::make_unique<LinuxSide>(lab_card(1));
    linux_side->wait_active();
    theirs = std::move(linux_side);
  }

  void TearDown() override {
    ours.reset();
    theirs.reset();
  }
};

const auto* const cards = testing::AddGlobalTestEnvironment(new Cards);

struct Connection {
  std::unique_ptr<Queue> sender;
  std::unique_ptr<Queue> receiver;
};

/// The parameter says whether barehca is the side that sends.
class Traffic : public testing::TestWithParam<bool> {
 protected:
  Connection connect(Transport transport, bool shared_receives = false) {
    QueueOptions options{.transport = transport};
    options.sizes.inline_bytes = inline_bytes_asked;
    Connection link{from.create_queue(options)};
    options.shared_receives = shared_receives;
    link.receiver = to.create_queue(options);
    if (transport == Transport::ud) return link;
    link.sender->connect(link.receiver->endpoint());
    link.receiver->connect(link.sender->endpoint());
    return link;
  }

  /// Posts a request with one local slice, and waits for its completion.
  void run(Queue& queue, Request request, const Slice& local) {
    request.id = ++last_id;
    request.local = &local;
    request.local_count = 1;
    queue.post(request);
    const Completion done = from.wait();
    EXPECT_EQ(done.id, request.id);
    EXPECT_EQ(done.operation, request.operation);
  }

  Completion expect_send(const Connection& link, std::uint32_t bytes, Flags flags = {}) {
    const Pattern pattern = fill(from, outbox, bytes);
    link.receiver->post(Receive{.id = bytes, .into = to.slice(inbox, bytes)});
    run(*link.sender, {.operation = Operation::send, .flags = flags, .immediate = immediate},
        from.slice(outbox, bytes));
    const Completion arrived = to.wait();
    EXPECT_EQ(arrived.id, bytes);
    EXPECT_EQ(arrived.bytes, bytes);
    EXPECT_EQ(arrived.qpn, link.receiver->endpoint().qpn);
    EXPECT_TRUE(holds(to, inbox, pattern));
    return arrived;
  }

  /// On UC only the immediate value tells that a write has arrived.
  void expect_write_with_immediate(const Connection& link, std::uint32_t bytes) {
    const Pattern pattern = fill(from, outbox, bytes);
    link.receiver->post(Receive{.into = to.slice(0, 1)});
    run(*link.sender,
        {.operation = Operation::write,
         .flags = Flags::with_immediate,
         .immediate = immediate,
         .remote = to.remote(inbox)},
        from.slice(outbox, bytes));
    const Completion arrived = to.wait();
    EXPECT_EQ(arrived.operation, Operation::write_arrived);
    EXPECT_EQ(arrived.immediate, immediate);
    EXPECT_TRUE(holds(to, inbox, pattern));
  }

  Pattern send_datagram(Queue& sender, const DatagramTarget& target, std::uint32_t bytes) {
    Pattern pattern = fill(from, outbox, bytes);
    sender.post(Send{.from = from.slice(outbox, bytes)}, target);
    EXPECT_EQ(from.wait().operation, Operation::send);
    return pattern;
  }

  Completion expect_datagram(const Connection& link, const DatagramTarget& target, std::uint32_t bytes) {
    link.receiver->post(Receive{.into = to.slice(inbox, grh_bytes + bytes)});
    const Pattern pattern = send_datagram(*link.sender, target, bytes);
    const Completion arrived = to.wait();
    EXPECT_EQ(arrived.bytes, grh_bytes + bytes);
    EXPECT_EQ(arrived.source_qpn, link.sender->endpoint().qpn);
    EXPECT_EQ(arrived.source_lid, link.sender->endpoint().lid);
    EXPECT_EQ(has(arrived.flags, CompletionFlags::with_grh), target.address.global.has_value());
    EXPECT_TRUE(holds(to, inbox + grh_bytes, pattern));
    return arrived;
  }

  /// The last 32 bytes of the route header in the inbox.
  void expect_route(const Gid& source, const Gid& destination) {
    EXPECT_EQ(load<Gid>(&to.memory()[inbox + grh_bytes - 2 * sizeof(Gid)]), source);
    EXPECT_EQ(load<Gid>(&to.memory()[inbox + grh_bytes - sizeof(Gid)]), destination);
  }

  static constexpr std::uint32_t inline_bytes_asked = 60;
  Side& from = GetParam() ? *Cards::ours : *Cards::theirs;
  Side& to = GetParam() ? *Cards::theirs : *Cards::ours;
  std::uint64_t last_id = 0;
};

TEST_P(Traffic, RcSend) {
  const Connection link = connect(Transport::rc);
  for (const std::uint32_t bytes : message_sizes) expect_send(link, bytes);
}

TEST_P(Traffic, RcSendInlineWithImmediate) {
  const Completion arrived =
      expect_send(connect(Transport::rc), inline_bytes_asked, Flags::inline_data | Flags::with_immediate);
  EXPECT_TRUE(has(arrived.flags, CompletionFlags::with_immediate));
  EXPECT_EQ(arrived.immediate, immediate);
}

TEST_P(Traffic, RcWrite) {
  const Connection link = connect(Transport::rc);
  for (const std::uint32_t bytes : message_sizes) {
    const Pattern beyond = fill(to, inbox + bytes, 64);
    const Pattern pattern = fill(from, outbox, bytes);
    run(*link.sender, {.operation = Operation::write, .remote = to.remote(inbox)}, from.slice(outbox, bytes));
    EXPECT_TRUE(holds(to, inbox, pattern));
    EXPECT_TRUE(holds(to, inbox + bytes, beyond));
    expect_write_with_immediate(link, bytes);
  }
}

TEST_P(Traffic, RcRead) {
  const Connection link = connect(Transport::rc);
  for (const std::uint32_t bytes : message_sizes) {
    const Pattern pattern = fill(to, outbox, bytes);
    run(*link.sender, {.operation = Operation::read, .remote = to.remote(outbox)}, from.slice(inbox, bytes));
    EXPECT_TRUE(holds(from, inbox, pattern));
  }
}

TEST_P(Traffic, Atomics) {
  constexpr std::uint64_t start = 0x01020304050607ff;
  constexpr std::uint64_t swapped = 0x1112131415161718;
  const Connection link = connect(Transport::rc);
  const auto expect_atomic = [&](Request request, std::uint64_t before, std::uint64_t after) {
    request.remote = to.remote(0);
    run(*link.sender, request, from.slice(0, sizeof before));
    EXPECT_EQ(load<std::uint64_t>(from.memory().data()), before);
    EXPECT_EQ(load<std::uint64_t>(to.memory().data()), after);
  };
  store(to.memory().data(), start);
  expect_atomic({.operation = Operation::fetch_add, .operand = 2}, start, start + 2);
  expect_atomic({.operation = Operation::compare_swap, .operand = swapped, .compare = start}, start + 2,
                start + 2);
  expect_atomic({.operation = Operation::compare_swap, .operand = swapped, .compare = start + 2}, start + 2,
                swapped);
}

TEST_P(Traffic, UcSendAndWrite) {
  const Connection link = connect(Transport::uc);
  for (const std::uint32_t bytes : message_sizes) {
    expect_send(link, bytes);
    expect_write_with_immediate(link, bytes);
  }
}

TEST_P(Traffic, SharedReceiveQueueServesTwoConnections) {
  const std::array links{connect(Transport::rc, true), connect(Transport::rc, true)};
  for (const std::uint32_t bytes : message_sizes) {
    for (const Connection& link : links) expect_send(link, bytes);
  }
}

TEST_P(Traffic, Datagrams) {
  constexpr std::uint8_t service_level = 2;
  const Connection link = connect(Transport::ud);
  const Endpoint peer = link.receiver->endpoint();
  DatagramTarget target{{.lid = peer.lid, .service_level = service_level}, peer.qpn};
  EXPECT_EQ(expect_datagram(link, target, 1).service_level, service_level);
  expect_datagram(link, target, std::min(peer.mtu, link.sender->endpoint().mtu));

  target.address.global = {.destination = peer.gid};
  expect_datagram(link, target, 333);
  expect_route(link.sender->endpoint().gid, peer.gid);
}

// With no switch between the cards, a group needs no join at the subnet administrator.
TEST_P(Traffic, MulticastReachesOnlyAttachedQueues) {
  constexpr Gid group{0xff, 0x12, 0x40, 0x1b, 0xff, 0xff, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x42};
  constexpr Lid group_lid{0xc042};
  const DatagramTarget everyone{{.lid = group_lid, .global = GlobalRoute{.destination = group}},
                                multicast_qpn};
  const Connection link = connect(Transport::ud);
  link.receiver->attach(group, group_lid);
  expect_datagram(link, everyone, 700);
  expect_route(link.sender->endpoint().gid, group);

  // The one receive goes to the later datagram only if the group's was dropped.
  link.receiver->detach(group, group_lid);
  const Endpoint peer = link.receiver->endpoint();
  link.receiver->post(Receive{.into = to.slice(inbox, peer.mtu)});
  send_datagram(*link.sender, everyone, 700);
  const Pattern direct = send_datagram(*link.sender, {{.lid = peer.lid}, peer.qpn}, 100);
  EXPECT_EQ(to.wait().bytes, grh_bytes + direct.size());
  EXPECT_TRUE(holds(to, inbox + grh_bytes, direct));
}

INSTANTIATE_TEST_SUITE_P(, Traffic, testing::Bool(),
                         [](const auto& test) { return test.param ? "FromBarehca" : "FromLinux"; });

// The grants compare like with like only when both cards have the same profile.

void expect_no_smaller_grant(const QueueOptions& options) {
  const auto [send_depth, receive_depth, gather, scatter, inline_bytes] = options.sizes;
  SCOPED_TRACE(testing::Message{} << "transport " << static_cast<int>(options.transport) << ", asked for "
                                  << send_depth << ' ' << receive_depth << ' ' << gather << ' ' << scatter
                                  << ' ' << inline_bytes);
  const QpSizes theirs = Cards::theirs->create_queue(options)->granted();
  const QpSizes ours = Cards::ours->create_queue(options)->granted();
  EXPECT_GE(ours.send_depth, theirs.send_depth);
  EXPECT_GE(ours.receive_depth, theirs.receive_depth);
  EXPECT_GE(ours.gather, theirs.gather);
  EXPECT_GE(ours.scatter, theirs.scatter);
  EXPECT_GE(ours.inline_bytes, theirs.inline_bytes);
}

TEST(Grants, QueuePairs) {
  constexpr std::array<QpSizes, 10> requests{{{1, 1, 1, 1, 0},
                                              {3, 5, 2, 3, 0},
                                              {100, 129, 3, 4, 0},
                                              {64, 64, 1, 1, 28},
                                              {64, 64, 1, 1, 29},
                                              {17, 1000, 1, 7, 100},
                                              {8, 8, 7, 8, 221},
                                              {8, 8, 13, 15, 400},
                                              {2, 2, 27, 27, 0},
                                              {4096, 4096, 1, 1, 0}}};
  for (const Transport transport : {Transport::rc, Transport::uc, Transport::ud}) {
    for (const QpSizes& sizes : requests) expect_no_smaller_grant({.transport = transport, .sizes = sizes});
  }
}

TEST(Grants, CompletionQueues) {
  for (const std::uint32_t depth : {1, 2, 63, 64, 1000, 4096}) {
    EXPECT_GE(Cards::ours->grant_cq(depth), Cards::theirs->grant_cq(depth)) << "asked for " << depth;
  }
}

TEST(Grants, SharedReceiveQueues) {
  for (const SrqSizes& sizes : std::array<SrqSizes, 4>{{{1, 1}, {63, 3}, {64, 4}, {1000, 15}}}) {
    SCOPED_TRACE(testing::Message{} << "asked for " << sizes.depth << ' ' << sizes.scatter);
    const SrqSizes ours = Cards::ours->grant_srq(sizes);
    const SrqSizes theirs = Cards::theirs->grant_srq(sizes);
    EXPECT_GE(ours.depth, theirs.depth);
    EXPECT_GE(ours.scatter, theirs.scatter);
  }
}

}  // namespace
}  // namespace barehca::lab
