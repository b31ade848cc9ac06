// Registering very much memory, and memory that comes in very many pieces.
#include <sys/mman.h>

#include <algorithm>
#include <random>

#include "tests/torture/host/bench.hpp"

namespace barehca::torture {
namespace {

constexpr u64 huge_page = 2 << 20;
constexpr u64 vfio_mapping_limit = 65535;

/// Address space that costs nothing until it is touched, aligned as hugepages are.
class Pool : Immovable {
 public:
  explicit Pool(u64 pages)
      : bytes_{(pages + 1) * huge_page},
        start_{::mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                      -1, 0)} {
    if (start_ == MAP_FAILED) throw std::bad_alloc{};
  }
  ~Pool() { ::munmap(start_, bytes_); }

  [[nodiscard]] u8* page(u64 number) const {
    return static_cast<u8*>(start_) + -reinterpret_cast<std::uintptr_t>(start_) % huge_page +
           number * huge_page;
  }

 private:
  u64 bytes_;
  void* start_;
};

class LargeMemory : public Bench {
 protected:
  LargeMemory() {
    options.profile.translation_entries = 1 << 18;
    device_ = open_active();
    pd_ = device_.create_pd();
  }

  void expect_a_write_to_land(const MemoryRegion& region, u64 offset, const u8* at) {
    std::array<u8, 2> sent{1, 2};
    const MemoryRegion source = pd_.register_memory(sent);
    CompletionQueue cq = device_.create_cq();
    QueuePair queue = pd_.create_rc({.cq = cq, .allow = Access::remote_write});
    queue.connect(queue.endpoint());
    check(queue.post(Write{.from = source.slice(), .to = region.remote(offset)}));
    check(cq.wait(patience));
    EXPECT_TRUE(std::equal(sent.begin(), sent.end(), at));
  }

  Device device_;
  ProtectionDomain pd_;
};

TEST_P(LargeMemory, AHugepagePoolTakesOneTranslationEntryForEachPage) {
  constexpr u64 pages = 8192;
  const Pool pool{pages};
  const u64 before = device_.usage().translation_entries;
  const MemoryRegion region = pd_.register_memory(pool.page(0), pages * huge_page, Access::remote_write);
  EXPECT_EQ(device_.usage().translation_entries - before, pages);
  expect_a_write_to_land(region, (pages - 1) * huge_page - 1, pool.page(pages - 1) - 1);
}

TEST_P(LargeMemory, PiecesOf128GibAreCoalescedUnderTheIommusLimit) {
  constexpr u64 pages = vfio_mapping_limit + 1;
  const Pool pool{pages};
  std::vector<MemoryPiece> pieces(pages);
  for (u64 page = 0; page < pages; ++page) pieces[page] = {pool.page(page), huge_page};
  std::ranges::shuffle(pieces, std::mt19937_64{seed()});

  const std::vector<MemoryRegion> regions = pd_.register_pieces(pieces, Access::remote_write);
  ASSERT_EQ(regions.size(), 1U);
  EXPECT_EQ(regions[0].size(), u64{128} << 30);
  const auto in_pool = [&](const auto& mapping) {
    return mapping.second.data() >= pool.page(0) && mapping.second.data() < pool.page(pages);
  };
  EXPECT_EQ(std::ranges::count_if(hooks.mappings, in_pool), 1);
  expect_a_write_to_land(regions[0], (pages - 1) * huge_page - 1, pool.page(pages - 1) - 1);
}

TEST_P(LargeMemory, OnlyPiecesThatTouchOrOverlapAreJoined) {
  const Pool pool{1};
  const u8* const at = pool.page(0);
  const std::vector<MemoryPiece> pieces{{at + 31, 9}, {at + 10, 10}, {at, 10}, {at + 15, 15}, {at + 16, 1}};
  const std::vector<MemoryRegion> regions = pd_.register_pieces(pieces);
  ASSERT_EQ(regions.size(), 2U);
  EXPECT_EQ(std::pair(regions[0].size(), regions[1].size()), std::pair(u64{30}, u64{9}));
  EXPECT_EQ(regions[1].remote().address, reinterpret_cast<std::uintptr_t>(at + 31));
  EXPECT_TRUE(pd_.register_pieces({}).empty());
  EXPECT_TRUE(mentions(error_of([&] {
                         pd_.register_pieces(std::array{pieces[0], MemoryPiece{at, 0}});
                       }).value_or(""),
                       "0 bytes"));
}

TEST_P(LargeMemory, AMappingThatFailsMidwayRollsAllPiecesBack) {
  constexpr u64 runs = 8;
  const Pool pool{2 * runs};
  std::vector<MemoryPiece> pieces(runs);
  for (u64 run = 0; run < runs; ++run) pieces[run] = {pool.page(2 * run), huge_page};
  const DeviceUsage before = device_.usage();
  const std::size_t mappings = hooks.mappings.size();

  hooks.mapping_error = [&, mappings] { return hooks.mappings.size() == mappings + runs / 2 ? ENOSPC : 0; };
  EXPECT_TRUE(mentions(error_of([&] { pd_.register_pieces(pieces); }).value_or(""), "limit on mappings"));
  hooks.mapping_error = {};
  EXPECT_EQ(hooks.mappings.size(), mappings);
  EXPECT_EQ(device_.usage().pinned_bytes, before.pinned_bytes);
  EXPECT_EQ(device_.usage().translation_entries, before.translation_entries);
  EXPECT_EQ(pd_.register_pieces(pieces).size(), runs);
}

INSTANTIATE_TEST_SUITE_P(Host, LargeMemory, families, family_name);

}  // namespace
}  // namespace barehca::torture
