// Creation returns what was granted, and opening a device returns the limits.
#include "tests/conformance/pair.hpp"

namespace barehca::conformance {
namespace {

using Sizes = Fixture;
using DeviceLimits = Fixture;
using std::to_string;

struct SizeField {
  const char* name;
  std::uint32_t QpSizes::*member;
};

constexpr SizeField size_fields[] = {
    {"send_depth", &QpSizes::send_depth},
    {"receive_depth", &QpSizes::receive_depth},
    {"gather", &QpSizes::gather},
    {"scatter", &QpSizes::scatter},
    {"inline_bytes", &QpSizes::inline_bytes},
};

constexpr QpSizes least{1, 1, 1, 1, 0};

std::vector<Transport> transports() {
  std::vector<Transport> offered;
  if (offers(Capability::rc)) offered.push_back(Transport::rc);
  if (offers(Capability::uc)) offered.push_back(Transport::uc);
  if (offers(Capability::ud)) offered.push_back(Transport::ud);
  return offered;
}

/// The largest that both devices grant.
QpSizes largest(Transport transport) {
  QpSizes sizes = device().info().limits.of(transport).sizes;
  for (const auto& [name, member] : size_fields)
    sizes.*member = std::min(sizes.*member, peer().info().limits.of(transport).sizes.*member);
  return sizes;
}

/// A pair that sends in the same way on every transport.
struct Channel : Pair {
  Channel(Transport transport, const QpSizes& sizes) : Pair{connected_pair({transport, sizes})} {
    if (transport != Transport::ud) return;
    const Endpoint target = server.qp.endpoint();
    address = client.pd.create_address({target.lid});
    destination = address.to(target.qpn, target.qkey);
    header = grh_bytes;
  }

  [[nodiscard]] Request send(std::span<const Slice> from, Flags flags = {}) const {
    const auto count = static_cast<std::uint32_t>(from.size());
    return {.flags = flags, .local = from.data(), .local_count = count, .destination = destination};
  }

  Posted post_inline(std::uint32_t length) {
    const Slice from = inline_bytes(client.memory.bytes(1, length).data(), length);
    if (address) return client.qp.post(Datagram{0, from, destination, Flags::inline_data});
    return client.qp.post(Send{0, from, Flags::inline_data});
  }

  /// The payload length of the one message under way.
  std::uint32_t finish() {
    next(client.cq);
    return next(server.cq).bytes - header;
  }

  AddressHandle address;
  Destination destination;
  std::uint32_t header = 0;
};

/// Single bytes with gaps between them.
std::vector<Slice> comb(const Buffer& memory, std::uint32_t count) {
  std::vector<Slice> slices(count);
  for (std::uint32_t i = 0; i < count; ++i) slices[i] = memory.slice(i * 2, 1);
  return slices;
}

std::vector<std::uint8_t> teeth(Buffer& memory, std::uint32_t count) {
  std::vector<std::uint8_t> bytes(count);
  for (std::uint32_t i = 0; i < count; ++i) bytes[i] = memory.bytes(i * 2, 1)[0];
  return bytes;
}

void use_inline(Channel& channel, std::uint32_t length) {
  fill(channel.client.memory.bytes(1, length), length);
  check(channel.server.qp.post(Receive{0, channel.server.memory.slice(0, page_bytes)}));
  check(channel.post_inline(length));
  ASSERT_EQ(channel.finish(), length);
  ASSERT_TRUE(
      same(channel.server.memory.bytes(channel.header, length), channel.client.memory.bytes(1, length)));
}

void use_gather(Channel& channel) {
  const std::uint32_t gather = channel.client.qp.sizes().gather;
  const auto slices = comb(channel.client.memory, gather + 1);
  EXPECT_EQ(channel.client.qp.post(channel.send(slices)).why, Refusal::too_many_segments);
  check(channel.server.qp.post(Receive{0, channel.server.memory.slice(0, page_bytes)}));
  check(channel.client.qp.post(channel.send(std::span{slices}.first(gather))));
  ASSERT_EQ(channel.finish(), gather);
  EXPECT_TRUE(
      same(channel.server.memory.bytes(channel.header, gather), teeth(channel.client.memory, gather)));
}

void use_scatter(Channel& channel) {
  const std::uint32_t scatter = channel.server.qp.sizes().scatter;
  auto slices = comb(channel.server.memory, scatter);
  slices[0] = channel.server.memory.slice(page_bytes, channel.header + 1);
  const Slice from = channel.client.memory.slice(page_bytes, scatter);
  check(channel.server.qp.post(ScatterReceive{0, slices.data(), scatter}));
  check(channel.client.qp.post(channel.send({&from, 1})));
  ASSERT_EQ(channel.finish(), scatter);
  auto arrived = teeth(channel.server.memory, scatter);
  arrived[0] = channel.server.memory.bytes(page_bytes + channel.header, 1)[0];
  EXPECT_TRUE(same(arrived, channel.client.memory.bytes(page_bytes, scatter)));
}

/// Fills both queues, which must then take nothing more, and runs as many messages as both hold.
void use_depths(Channel& channel) {
  const std::uint32_t send_depth = channel.client.qp.sizes().send_depth;
  const std::uint32_t receive_depth = channel.server.qp.sizes().receive_depth;
  const Receive receive{0, channel.server.memory.slice(0, 64)};
  EXPECT_EQ(channel.server.qp.post(std::vector(receive_depth + 1, receive)).count, receive_depth);
  EXPECT_EQ(channel.client.qp.post(std::vector(send_depth + 1, channel.send({}))).count, send_depth);
  for (std::uint32_t i = 0; i < std::min(send_depth, receive_depth); ++i) ASSERT_EQ(channel.finish(), 0U);
}

void use_everything(Transport transport, const QpSizes& asked) {
  Channel channel{transport, asked};
  const QpSizes granted = channel.client.qp.sizes();
  use_inline(channel, granted.inline_bytes);
  EXPECT_EQ(channel.post_inline(granted.inline_bytes + 1).why, Refusal::inline_too_large);
  use_gather(channel);
  use_scatter(channel);
  use_depths(channel);
}

TEST_F(Sizes, GrantCoversTheRequestAndStaysWithinTheLimits) {
  auto pd = device().create_pd();
  const auto cq = device().create_cq();
  for (const Transport transport : transports()) {
    const QpSizes limit = device().info().limits.of(transport).sizes;
    for (const auto& [name, member] : size_fields) {
      for (const std::uint32_t value : {1U, 2U, 3U, 5U, 13U, limit.*member / 2 + 1, limit.*member}) {
        SCOPED_TRACE(std::string{name} + ' ' + to_string(value));
        QpSizes asked = least;
        asked.*member = value;
        const QpSizes granted = pd.create_qp(transport, {.cq = cq, .sizes = asked}).sizes();
        for (const SizeField& field : size_fields) {
          EXPECT_GE(granted.*field.member, asked.*field.member) << field.name;
          EXPECT_LE(granted.*field.member, limit.*field.member) << field.name;
        }
      }
    }
  }
}

TEST_F(Sizes, AllThatIsGrantedIsUsableAndNoMore) {
  for (const Transport transport : transports()) {
    const QpSizes limit = largest(transport);
    const QpSizes requests[] = {
        least,
        {3, 3, 2, 2, 0},
        {5, 5, 1, 4, 29},
        {100, 100, 6, 8, 100},
        {7, 7, limit.gather, limit.scatter, 0},
        {2, 2, 1, 1, limit.inline_bytes},
    };
    for (const QpSizes& asked : requests) {
      SCOPED_TRACE("transport " + to_string(value_of(transport)) + ", depth " + to_string(asked.send_depth));
      use_everything(transport, asked);
    }
  }
}

TEST_F(Sizes, LargestOfEachCanBeHadAtOnce) { use_everything(Transport::rc, largest(Transport::rc)); }

TEST_F(Sizes, EveryInlineLengthUpToTheLimitArrives) {
  for (const Transport transport : transports()) {
    const std::uint32_t limit = largest(transport).inline_bytes;
    Channel channel{transport, {.inline_bytes = limit}};
    for (std::uint32_t length = 0; length <= limit; ++length)
      ASSERT_NO_FATAL_FAILURE(use_inline(channel, length)) << "length " << length;
  }
}

TEST_F(Sizes, InlineIsNeverGrantedShort) {
  auto pd = device().create_pd();
  const auto cq = device().create_cq();
  for (const Transport transport : transports()) {
    const std::uint32_t limit = device().info().limits.of(transport).sizes.inline_bytes;
    // One past each grant is the first request that needs the next larger one.
    for (std::uint32_t asked = 0; asked <= limit;) {
      const QpSizes granted = pd.create_qp(transport, {.cq = cq, .sizes = {1, 1, 1, 1, asked}}).sizes();
      ASSERT_GE(granted.inline_bytes, asked);
      asked = granted.inline_bytes + 1;
    }
  }
}

TEST_F(Sizes, InlineDataAndGatherListsShareTheirRoom) {
  const QpSizes limit = largest(Transport::rc);
  const QpSizes plain = End{device(), {.sizes = least}}.qp.sizes();
  EXPECT_GT((End{device(), {.sizes = {1, 1, 1, 1, limit.inline_bytes}}}.qp.sizes().gather), plain.gather);
  EXPECT_GT((End{device(), {.sizes = {1, 1, limit.gather}}}.qp.sizes().inline_bytes), plain.inline_bytes);
}

TEST_F(Sizes, AskingForAGrantGrantsTheSame) {
  auto pd = device().create_pd();
  const auto cq = device().create_cq();
  for (const Transport transport : transports()) {
    for (const QpSizes asked : {least, QpSizes{33, 65, 5, 4, 50}}) {
      const QpSizes granted = pd.create_qp(transport, {.cq = cq, .sizes = asked}).sizes();
      EXPECT_EQ(pd.create_qp(transport, {.cq = cq, .sizes = granted}).sizes(), granted);
    }
  }
}

TEST_F(Sizes, QueuePairMayLackOneOfItsQueues) {
  End client{device(), {.sizes = {.send_depth = 4, .receive_depth = 0, .scatter = 0}}};
  End server{peer(), {.sizes = {.send_depth = 0, .receive_depth = 4, .gather = 0}}};
  connect(client.qp, server.qp);
  check(server.qp.post(Receive{1, server.memory.slice(0, 8)}));
  check(client.qp.post(Send{2, client.memory.slice(0, 8)}));
  EXPECT_TRUE(completes(server.cq, 1));
  EXPECT_EQ(server.memory.word(0), client.memory.word(0));
}

TEST_F(Sizes, RequestPastALimitNamesFieldValueAndLimit) {
  auto pd = device().create_pd();
  const auto cq = device().create_cq();
  for (const Transport transport : transports()) {
    for (const auto& [name, member] : size_fields) {
      const std::uint32_t limit = device().info().limits.of(transport).sizes.*member;
      for (const std::uint32_t value : {limit + 1, UINT32_MAX}) {
        QpSizes asked = least;
        asked.*member = value;
        EXPECT_REFUSED(pd.create_qp(transport, {.cq = cq, .sizes = asked}), name, to_string(value),
                       to_string(limit));
      }
    }
  }
}

TEST_F_IF(DeviceLimits, RdmaTakesAsManySlicesAsReported, offers(Capability::rdma_read)) {
  const TransportLimits& limits = device().info().limits.rc;
  End client{device(), {.sizes = {.gather = limits.sizes.gather}}};
  End server{peer()};
  connect(client.qp, server.qp);
  for (const auto& [operation, count] :
       {std::pair{Operation::write, limits.write_gather}, std::pair{Operation::read, limits.read_scatter}}) {
    ASSERT_GT(count, 0U);
    fill(server.memory.bytes(0, count), value_of(operation));
    const auto slices = comb(client.memory, count);
    check(
        client.qp.post(Request{1, operation, Flags::none, slices.data(), count, 0, server.memory.remote()}));
    ASSERT_TRUE(completes(client.cq, 1));
    EXPECT_TRUE(same(server.memory.bytes(0, count), teeth(client.memory, count)));
  }
}

TEST_F(DeviceLimits, AreKnownOnceOpenWithoutACommand) {
  const std::uint64_t commands = device().usage().commands;
  const DeviceInfo first = device().info();
  EXPECT_EQ(device().info(), first);
  EXPECT_EQ(device().usage().commands, commands);

  const Limits& limits = first.limits;
  for (const Transport transport : transports())
    for (const auto& [name, member] : size_fields) EXPECT_GT(limits.of(transport).sizes.*member, 0U) << name;
  EXPECT_GE(limits.rc.message_bytes, 1U << 30);
  EXPECT_EQ(limits.ud.message_bytes, limits.mtu);
  EXPECT_EQ(limits.ud.write_gather, 0U);
  EXPECT_EQ(limits.uc.read_scatter, 0U);
  EXPECT_EQ(limits.mtu, device().port(1).info().max_mtu);
  EXPECT_EQ(limits.initiator_depth > 0, has(first.capabilities, Capability::rdma_read));
  EXPECT_EQ(limits.responder_depth > 0, has(first.capabilities, Capability::rdma_read));
}

// A capability that went unreported would otherwise only make the suite shorter.
TEST_F_IF(DeviceLimits, EveryModelOffersEveryCapability, device().info().model) {
  EXPECT_TRUE(offers(Capability::rc | Capability::uc | Capability::ud | Capability::rdma_read |
                     Capability::atomics | Capability::srq | Capability::multicast |
                     Capability::path_migration | Capability::cq_resize));
}

TEST_F_IF(DeviceLimits, FollowTheProfileAndCanAllBeReached, on_model()) {
  auto card = open_device(another_model(), {.profile = {.queue_pairs = 20, .completion_queues = 20}});
  const Limits& limits = card.info().limits;
  ASSERT_GE(limits.queue_pairs, 20U);
  ASSERT_GE(limits.completion_queues, 20U);
  ASSERT_LT(limits.queue_pairs, device().info().limits.queue_pairs);
  auto pd = card.create_pd();

  std::vector<CompletionQueue> cqs(limits.completion_queues);
  for (auto& cq : cqs) cq = card.create_cq({.depth = 1});
  EXPECT_REFUSED(card.create_cq(), to_string(limits.completion_queues));
  std::vector<QueuePair> qps(limits.queue_pairs);
  for (auto& qp : qps) qp = pd.create_qp(Transport::rc, {.cq = cqs[0], .sizes = least});
  EXPECT_REFUSED(pd.create_rc({.cq = cqs[0]}), to_string(limits.queue_pairs));

  qps.pop_back();
  EXPECT_EQ(pd.create_rc({.cq = cqs[0]}).state(), QpState::init);
}

}  // namespace
}  // namespace barehca::conformance
