// Memory regions, their keys, and what the device itself keeps in memory.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/conformance/pair.hpp"

namespace barehca::conformance {
namespace {

using Regions = Fixture;
using Fork = Fixture;
using Keys = Fixture;
using Footprint = Fixture;

constexpr std::size_t mebibyte = 1 << 20;
constexpr std::size_t huge_page_bytes = 2 * mebibyte;

/// Anonymous memory. It is empty if the system has none of that kind.
class Mapped {
 public:
  explicit Mapped(std::size_t size, int flags = MAP_PRIVATE) {
    void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | flags, -1, 0);
    if (start != MAP_FAILED) bytes = {static_cast<std::uint8_t*>(start), size};
  }
  Mapped(const Mapped&) = delete;
  Mapped& operator=(const Mapped&) = delete;
  ~Mapped() { munmap(bytes.data(), bytes.size()); }

  std::span<std::uint8_t> bytes;
};

/// The client writes fresh bytes to `target`, and they appear at `place`.
testing::AssertionResult lands_at(End& client, const Remote& target, View place) {
  fill(client.memory.bytes(0, place.size()), target.address + value_of(target.key));
  check(client.qp.post(Write{1, client.memory.slice(0, place.size()), target}));
  if (auto result = completes(client.cq, 1); !result) return result;
  return same(place, client.memory.bytes(0, place.size()));
}

TEST_F(Regions, CoverAnyMemoryAtAnyAlignment) {
  static std::uint8_t in_the_program[5000];
  std::uint8_t on_the_stack[100];
  const Mapped shared{3 * page_bytes, MAP_SHARED};
  auto [client, server] = connected_pair();
  for (auto memory : {std::span<std::uint8_t>{in_the_program}, std::span<std::uint8_t>{on_the_stack},
                      shared.bytes, shared.bytes.subspan(page_bytes - 1, 2), shared.bytes.subspan(7, 1)}) {
    const auto region = server.pd.register_memory(memory, Access::remote_write);
    EXPECT_EQ(region.size(), memory.size());
    EXPECT_EQ(region.remote().address, reinterpret_cast<std::uintptr_t>(memory.data()));
    EXPECT_TRUE(lands_at(client, region.remote(), memory));
  }
}

TEST_F(Regions, CoverReadOnlyMemoryForReadingOnly) {
  static constexpr std::uint8_t constant[] = "in a read-only segment";
  auto [client, server] = connected_pair();
  EXPECT_REFUSED(client.pd.register_memory(constant), "read-only");
  const auto region = client.pd.register_memory(constant, Access::none);
  check(client.qp.post(Write{1, region.slice(), server.memory.remote()}));
  ASSERT_TRUE(completes(client.cq, 1));
  EXPECT_TRUE(same(server.memory.bytes(0, sizeof constant), constant));
}

TEST_F(Regions, AnswerToAChosenAddress) {
  const Mapped memory{3 * page_bytes};
  const auto part = memory.bytes.subspan(24);
  auto [client, server] = connected_pair();
  for (const std::uint64_t address : {24UL, 0xfffff018UL, 0xfedcba9876543018UL}) {
    const auto region = server.pd.register_memory(part.data(), part.size(), Access::remote_write, address);
    EXPECT_EQ(region.remote().address, address);
    EXPECT_TRUE(lands_at(client, region.remote(100), part.subspan(100)));

    check(server.qp.post(Write{2, region.slice(5000, 8), client.memory.remote()}));
    ASSERT_TRUE(completes(server.cq, 2));
    EXPECT_TRUE(same(client.memory.bytes(0, 8), part.subspan(5000, 8)));
  }
}

TEST_F(Regions, RefuseWhatCannotBeMapped) {
  auto pd = device().create_pd();
  const Mapped memory{2 * page_bytes};
  const std::uint8_t* start = memory.bytes.data();
  EXPECT_REFUSED(pd.register_memory(start, 0));
  EXPECT_REFUSED(pd.register_memory(nullptr, 8));
  EXPECT_REFUSED(pd.register_memory(start, UINT64_MAX));
  EXPECT_REFUSED(pd.register_memory(start, 8, Access::none, 1), "address", "4096");
  EXPECT_REFUSED(pd.register_memory(start, 2 * page_bytes, Access::none, UINT64_MAX - page_bytes + 1));
  ASSERT_EQ(mprotect(&memory.bytes[page_bytes], page_bytes, PROT_NONE), 0);
  EXPECT_REFUSED(pd.register_memory(start, page_bytes + 1));
}

TEST_F(Regions, MayOverlapAndOutliveEachOther) {
  const Mapped memory{3 * page_bytes};
  auto [client, server] = connected_pair();
  auto whole = server.pd.register_memory(memory.bytes, Access::remote_write);
  auto twin = server.pd.register_memory(memory.bytes, Access::remote_write);
  const auto middle = memory.bytes.subspan(100, 2 * page_bytes);
  const auto inner = server.pd.register_memory(middle, Access::remote_write);
  EXPECT_NE(whole.remote().key, twin.remote().key);
  whole = {};
  EXPECT_TRUE(lands_at(client, twin.remote(), memory.bytes));
  twin = {};
  EXPECT_TRUE(lands_at(client, inner.remote(), middle));
}

TEST_F(Regions, TakeOneTranslationEntryForEachHugePage) {
  constexpr std::size_t pages = 4;
  const Mapped reserved{pages * huge_page_bytes, MAP_PRIVATE | MAP_HUGETLB};
  const Mapped transparent{(pages + 1) * huge_page_bytes};
  auto memory = reserved.bytes;
  if (memory.empty()) {
    const auto start = reinterpret_cast<std::uintptr_t>(transparent.bytes.data());
    memory = transparent.bytes.subspan(-start % huge_page_bytes, pages * huge_page_bytes);
    madvise(memory.data(), memory.size(), MADV_HUGEPAGE);
  }
  auto [client, server] = connected_pair();
  const std::uint64_t before = peer().usage().translation_entries;
  const auto region = server.pd.register_memory(memory, Access::remote_write);
  EXPECT_EQ(peer().usage().translation_entries - before, pages);
  for (std::size_t page = 1; page < pages; ++page) {
    const std::size_t offset = page * huge_page_bytes - 100;
    EXPECT_TRUE(lands_at(client, region.remote(offset), memory.subspan(offset, 200)));
  }
}

TEST_F(Fork, LeavesRegisteredPagesWithTheParent) {
  auto [client, server] = connected_pair();
  int gate[2];
  ASSERT_EQ(pipe(gate), 0);
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    close(gate[1]);
    char byte = 0;
    _exit(static_cast<int>(read(gate[0], &byte, 1)));
  }
  // While the child lives, storing to these pages would move the parent off them, were they shared.
  fill(server.memory.bytes(0, page_bytes), 0);
  EXPECT_TRUE(carries_a_write(client, server));
  close(gate[0]);
  close(gate[1]);
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(carries_a_write(client, server));
  settle();
}

TEST_F(Fork, ChildMayOnlyDestroyItsHandlesAndThatHarmsNothing) {
  Pair pair = connected_pair();
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    EXPECT_REFUSED(pair.client.qp.modify({.state = QpState::error}), "fork");
    { const Pair destroyed = std::move(pair); }
    _exit(HasFailure() ? 1 : 0);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(carries_a_write(pair.client, pair.server));
}

TEST_F(Keys, DieWithTheirRegionEvenIfItsPlaceIsReused) {
  std::vector<std::uint8_t> memory(64);
  auto [client, server] = connected_pair();
  auto region = server.pd.register_memory(memory, Access::remote_write);
  const Remote stale = region.remote();
  ASSERT_TRUE(lands_at(client, stale, memory));
  const auto before = memory;
  region = {};
  region = server.pd.register_memory(memory, Access::remote_write);
  check(client.qp.post(Write{2, client.memory.slice(100, 64), stale}));
  EXPECT_TRUE(completes(client.cq, 2, Status::remote_access_error));
  EXPECT_TRUE(same(memory, before));
}

TEST_F(Keys, DieLocallyToo) {
  auto [client, server] = connected_pair();
  const Slice stale = Buffer{client.pd, 8}.slice(0, 8);
  check(client.qp.post(Write{1, stale, server.memory.remote()}));
  EXPECT_TRUE(completes(client.cq, 1, Status::local_protection_error));
}

TEST_F(Keys, EndWhereTheRegionEnds) {
  for (const int offset : {-1, 1}) {
    auto [client, server] = connected_pair();
    const auto part = server.memory.bytes(100, 50);
    const auto region = server.pd.register_memory(part, Access::remote_write);
    const auto before = server.memory.copy(0, 200);
    check(client.qp.post(Write{1, client.memory.slice(0, 50), region.remote(offset)}));
    EXPECT_TRUE(completes(client.cq, 1, Status::remote_access_error));
    EXPECT_TRUE(same(server.memory.bytes(0, 200), before));
  }
}

TEST_F_IF(Keys, CarryOnlyTheRightsGiven, offers(Capability::rdma_read | Capability::atomics)) {
  for (const auto& [rights, operation] :
       {std::pair{Access::remote_read | Access::remote_atomic, Operation::write},
        std::pair{Access::remote_write | Access::remote_atomic, Operation::read},
        std::pair{Access::remote_write | Access::remote_read, Operation::fetch_add}}) {
    auto [client, server] = connected_pair();
    const Buffer target{server.pd, 8, rights};
    const Slice local = client.memory.slice(0, 8);
    check(client.qp.post(Request{1, operation, Flags::none, &local, 1, 0, target.remote()}));
    EXPECT_TRUE(completes(client.cq, 1, Status::remote_access_error)) << value_of(rights);
  }
}

TEST_F(Keys, ReceiveNeedsLocalWrite) {
  auto [client, server] = connected_pair();
  const Buffer read_only{server.pd, 8, Access::none};
  check(server.qp.post(Receive{1, read_only.slice(0, 8)}));
  check(client.qp.post(Send{2, client.memory.slice(0, 8)}));
  EXPECT_TRUE(completes(server.cq, 1, Status::local_protection_error));
  EXPECT_TRUE(completes(client.cq, 2, Status::remote_operation_error));
}

TEST_F(Keys, BelongToTheirProtectionDomain) {
  auto [client, server] = connected_pair();
  End stranger{peer()};
  check(client.qp.post(Write{1, client.memory.slice(0, 8), stranger.memory.remote()}));
  EXPECT_TRUE(completes(client.cq, 1, Status::remote_access_error));
}

TEST_F(Footprint, IdleCardPinsLittle) {
  const std::uint64_t budget = device().info().family == "mthca" ? 16 * mebibyte : 32 * mebibyte;
  const DeviceUsage usage = device().usage();
  EXPECT_GT(usage.pinned_bytes, usage.context_bytes);
  EXPECT_LE(usage.pinned_bytes, budget);
}

TEST_F(Footprint, RegionIsPinnedWhileItLives) {
  const Mapped memory{mebibyte};
  auto pd = device().create_pd();
  const std::uint64_t before = device().usage().pinned_bytes;
  auto region = pd.register_memory(memory.bytes);
  EXPECT_GE(device().usage().pinned_bytes, before + mebibyte);
  region = {};
  EXPECT_EQ(device().usage().pinned_bytes, before);
}

// A card with memory of its own keeps its contexts there.
TEST_F_IF(Footprint, ContextMemoryGrowsAndShrinksWithQueuePairs, device().usage().context_bytes > 0) {
  constexpr std::uint64_t least_context_bytes = 256;
  auto pd = device().create_pd();
  const auto cq = device().create_cq();
  const std::uint64_t before = device().usage().context_bytes;
  std::vector<QueuePair> qps(1100);
  for (auto& qp : qps) qp = pd.create_qp(Transport::rc, {.cq = cq, .sizes = {1, 1}});
  const std::uint64_t most = device().usage().context_bytes;
  EXPECT_GE(most, before + qps.size() * least_context_bytes / 2);
  settle();
  qps.clear();
  EXPECT_EQ(device().usage().context_bytes, before);
}

}  // namespace
}  // namespace barehca::conformance
