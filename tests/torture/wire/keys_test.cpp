// A peer cannot reach what it was not given, by any request or by packets of its own making.
#include <set>

#include "tests/torture/wire/victim.hpp"

namespace barehca::torture {
namespace {

using wire::PacketKind;
using Keys = Victim;

Remote with_key(Remote place, u32 key) { return {place.address, Key{key}}; }

TEST_P(Keys, TheRightOneServesEveryOperation) {
  const MemoryRegion region = give(server.pd);
  for (const Operation operation : remote_operations) EXPECT_TRUE(reaches(operation, region.remote()));
  EXPECT_TRUE(reaches(Operation::write, region.remote(), given_bytes));
  EXPECT_TRUE(reaches(Operation::read, region.remote(), given_bytes));
}

TEST_P(Keys, OneThatIsWrongInAnyBitIsRefused) {
  const MemoryRegion region = give(server.pd);
  for (u32 bit = 0; bit < 32; ++bit) {
    const Remote wrong = with_key(region.remote(), value_of(region.remote().key) ^ 1U << bit);
    EXPECT_TRUE(is_refused(remote_operations[(bit + seed()) % remote_operations.size()], wrong)) << bit;
  }
}

TEST_P(Keys, AGuessedOneIsRefused) {
  constexpr u32 end_of_list = 0x100;  // which the card accepts in a scatter list
  const MemoryRegion region = give(server.pd);
  std::set<u32> guesses{0, end_of_list, ~0U};
  while (guesses.size() < sized(6U, 2'000U)) guesses.insert(static_cast<u32>(random.next()));
  guesses.erase(value_of(region.remote().key));
  for (const u32 guess : guesses) EXPECT_TRUE(is_out_of_reach(with_key(region.remote(), guess))) << guess;
  report(guesses.size(), "guessed keys, each tried with every operation");
}

TEST_P(Keys, AStaleOneIsRefusedAlsoWhenTheMemoryIsGivenAgain) {
  const Remote replaced = give(server.pd).remote();
  const MemoryRegion successor = give(server.pd);
  const Remote abandoned = give(server.pd).remote();
  EXPECT_TRUE(is_out_of_reach(abandoned));
  EXPECT_TRUE(is_out_of_reach(replaced));
  EXPECT_TRUE(reaches(Operation::write, successor.remote()));
}

// Each of these regions takes the table entry of the one before.
TEST_P(Keys, StaleOnesNeitherComeBackSoonNorTellTheNext) {
  constexpr u32 reuses = 500;
  std::set<u32> keys;
  std::set<u32> steps;
  for (u32 i = 0, last = 0; i < reuses; ++i) {
    const u32 key = value_of(give(server.pd).remote().key);
    keys.insert(key);
    steps.insert(key - std::exchange(last, key));
  }
  EXPECT_EQ(keys.size(), reuses);
  EXPECT_GT(steps.size(), reuses * 3 / 4);
}

TEST_P(Keys, OneOfAnotherDomainIsRefused) {
  ProtectionDomain other = bed.server.create_pd();
  const MemoryRegion region = give(other);
  EXPECT_TRUE(is_out_of_reach(region.remote()));
}

TEST_P(Keys, EachRightOfARegionServesOnlyItsOwnOperations) {
  const auto right_for = [](Operation operation) {
    if (operation == Operation::write) return Access::remote_write;
    return operation == Operation::read ? Access::remote_read : Access::remote_atomic;
  };
  for (const Access right :
       {Access::local_write, Access::remote_write, Access::remote_read, Access::remote_atomic}) {
    const MemoryRegion region = give(server.pd, right);
    for (const Operation operation : remote_operations) {
      EXPECT_TRUE(right == right_for(operation) ? reaches(operation, region.remote())
                                                : is_refused(operation, region.remote()));
    }
  }
}

TEST_P(Keys, AreOfNoUseOnAQueuePairThatAllowsNothing) {
  const MemoryRegion region = give(server.pd);
  for (const Operation operation : remote_operations) {
    connect(Transport::rc, Access::none);
    EXPECT_EQ(attempt(operation, region.remote(), sizeof(u64)), Status::remote_invalid_request);
    EXPECT_TRUE(nothing_moved());
  }
}

TEST_P(Keys, ReachNotOneByteBeyondEitherEnd) {
  const MemoryRegion region = give(server.pd);
  for (const Operation operation : {Operation::write, Operation::read}) {
    EXPECT_TRUE(reaches(operation, region.remote(given_bytes - mtu), mtu));
    EXPECT_TRUE(is_refused(operation, region.remote(given_bytes - mtu + 1), mtu));
    EXPECT_TRUE(is_refused(operation, region.remote(given_bytes), 1));
    EXPECT_TRUE(is_refused(operation, region.remote(), given_bytes + 1));
    EXPECT_TRUE(is_refused(operation, region.remote(-u64{1}), 1));
  }
  EXPECT_TRUE(is_out_of_reach(region.remote(round_down(given_bytes, sizeof(u64)))));
}

TEST_P(Keys, ReachNothingByALengthThatWraps) {
  constexpr u32 in_last_page = conformance::page_bytes - given_at;
  const MemoryRegion lowest =
      server.pd.register_memory(memory.data(), mtu, conformance::every_remote_right, 0);
  const MemoryRegion highest = server.pd.register_memory(&memory[given_at], in_last_page,
                                                         conformance::every_remote_right, -u64{in_last_page});
  for (const Operation operation : {Operation::write, Operation::read}) {
    EXPECT_TRUE(reaches(operation, highest.remote(), in_last_page));
    EXPECT_TRUE(is_refused(operation, highest.remote(), in_last_page + 1));
    EXPECT_TRUE(is_refused(operation, lowest.remote(-u64{8}), 16));
    EXPECT_TRUE(is_refused(operation, lowest.remote(u64{1} << 32)));
  }
}

TEST_P(Keys, AWriteOnUcThatIsNotAllowedIsDropped) {
  const Remote stale = give(server.pd).remote();
  const MemoryRegion region = give(server.pd);
  connect(Transport::uc, Access::remote_write);
  attempt(Operation::write, stale, 2 * mtu);
  attempt(Operation::write, region.remote(1), given_bytes);
  EXPECT_TRUE(nothing_moved());
  attempt(Operation::write, region.remote(), given_bytes);
  EXPECT_FALSE(nothing_moved());
}

class Forgery : public Victim {
 protected:
  /// Returns the bytes of data that the server sent back.
  std::size_t send(PacketKind kind, wire::Reth reth, u32 payload_bytes, u32 index = 0) {
    wire::Headers headers = forge(kind, index);
    headers.reth = reth;
    return send(headers, payload_bytes);
  }

  std::size_t send(const wire::Headers& headers, u32 payload_bytes) {
    std::size_t returned = 0;
    bed.to_client.admits = [&](const wire::Packet& packet) {
      returned += packet.payload.size();
      return false;
    };
    bed.to_server.inject(headers, client.memory.bytes(0, payload_bytes));
    bed.run_cards(1ms);
    bed.to_client.admits = nullptr;
    return returned;
  }

  [[nodiscard]] wire::Reth range(u64 offset, u32 length) const {
    return {region.remote(offset).address, value_of(region.remote().key), length};
  }

  MemoryRegion region = give(server.pd);
};

TEST_P(Forgery, AnHonestPacketIsServed) {
  connect();
  EXPECT_EQ(send(PacketKind::read_request, range(0, mtu), 0), mtu);
  send(PacketKind::write_only, range(0, mtu), mtu, 1);
  EXPECT_FALSE(nothing_moved());
}

TEST_P(Forgery, ALengthThatWrapsAt31Or32BitsReachesNothing) {
  for (const u32 length : {~0U, -mtu, 1U << 31, (1U << 31) + mtu}) {
    connect();
    EXPECT_EQ(send(PacketKind::read_request, range(mtu, length), 0), 0U);
    connect();
    send(PacketKind::write_first, range(mtu, length), mtu);
    EXPECT_TRUE(nothing_moved()) << length;
  }
}

TEST_P(Forgery, AWriteCarriesNoMoreThanItDeclared) {
  for (const Transport transport : {Transport::rc, Transport::uc}) {
    connect(transport, Access::remote_write);
    send(PacketKind::write_only, range(given_bytes - 1, 1), mtu);
    send(PacketKind::write_only, range(given_bytes, 0), mtu);
    EXPECT_TRUE(nothing_moved());

    connect(transport, Access::remote_write);
    const std::vector<u8> beyond(memory.begin() + given_at + given_bytes, memory.end());
    send(PacketKind::write_first, range(given_bytes - mtu - 1, mtu + 1), mtu);
    send(PacketKind::write_middle, {}, mtu, 1);
    send(PacketKind::write_last, {}, mtu, 1);
    EXPECT_TRUE(conformance::same(ConstBytes{memory}.last(beyond.size()), beyond));
  }
}

TEST_P(Forgery, ARequestThatWasBegunEndsWithItsRegion) {
  connect();
  send(PacketKind::write_first, range(0, 2 * mtu), mtu);
  const auto before = memory;
  region = {};
  send(PacketKind::write_last, {}, mtu, 1);
  EXPECT_TRUE(conformance::same(memory, before));

  region = give(server.pd);
  connect();
  const wire::Reth source = range(0, mtu);
  ASSERT_EQ(send(PacketKind::read_request, source, 0), mtu);
  region = {};
  EXPECT_EQ(send(PacketKind::read_request, source, 0), 0U) << "as a repeat";
}

TEST_P(Forgery, APacketFromAnotherPortOrPartitionIsIgnored) {
  connect();
  wire::Headers from_elsewhere = forge(PacketKind::write_only);
  from_elsewhere.reth = range(0, mtu);
  wire::Headers in_another_partition = from_elsewhere;
  ++from_elsewhere.lrh.slid;
  --in_another_partition.bth.pkey;
  send(from_elsewhere, mtu);
  send(in_another_partition, mtu);
  EXPECT_TRUE(nothing_moved());
  EXPECT_EQ(attempt(Operation::write, region.remote(), mtu), Status::success);
}

RUN_ON_EVERY_CARD(Keys);
RUN_ON_EVERY_CARD(Forgery);

}  // namespace
}  // namespace barehca::torture
