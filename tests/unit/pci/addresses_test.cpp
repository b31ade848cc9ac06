#include <gtest/gtest.h>

#include <random>

#include "lib/pci/address.hpp"
#include "lib/pci/iova_allocator.hpp"

namespace barehca::pci {
namespace {

constexpr u64 page = iommu_page_size;
constexpr u64 mib = u64{1} << 20;
constexpr u64 gib = u64{1} << 30;

IovaRange range(u64 start, u64 end) { return {Iova{start}, Iova{end - 1}}; }

TEST(PciAddress, EverySpellingMeansTheSameFunction) {
  for (const char* text :
       {"0000:0a:1f.7", "0a:1f.7", "A:1F.7", "0:a:1f.7", " 0000:0A:1f.7\r\n", "0a : 1f . 7"}) {
    EXPECT_EQ(Address::parse(text).value_or(Address{}).text(), "0000:0a:1f.7") << text;
  }
}

TEST(PciAddress, DomainMayHaveMoreThanFourDigits) {
  EXPECT_EQ(Address::parse("10000:01:00.0").value_or(Address{}).text(), "10000:01:00.0");
}

TEST(PciAddress, NonsenseIsRefused) {
  for (const char* text :
       {"", "03", "03:00", "03:00.", ":00.0", "03.00.0", "03:00:0", "03:20.0", "03:00.8", "100:00.0",
        "0:0:03:00.0", "03:00.0.0", "03:0g.0", "-3:00.0", "0 3:00.0", "100000000:03:00.0"}) {
    EXPECT_FALSE(Address::parse(text)) << text;
  }
}

TEST(IovaAllocator, StaysInsideANarrowIommu) {
  IovaAllocator iovas;
  iovas.keep_within({range(0, 512 * gib)});
  EXPECT_EQ(iovas.allocate(page, page), Iova{512 * gib - page});
}

TEST(IovaAllocator, TakesARangeThatEndsAtTheLastAddress) {
  IovaAllocator iovas;
  iovas.keep_within({{Iova{0}, Iova{~u64{0}}}});
  EXPECT_EQ(iovas.allocate(page, page), Iova{IovaAllocator::limit - page});
}

TEST(IovaAllocator, NeverGivesAnAddressBelow4GiB) {
  IovaAllocator iovas;
  iovas.keep_within({range(0, 4 * gib + page)});
  EXPECT_EQ(iovas.allocate(page, page), Iova{4 * gib});
  EXPECT_FALSE(iovas.allocate(page, page));
}

TEST(IovaAllocator, SpansNoHole) {
  IovaAllocator iovas;
  iovas.keep_within({range(9 * gib, 11 * gib), range(7 * gib, 8 * gib)});
  iovas.exclude(range(10 * gib, 10 * gib + 1));
  EXPECT_FALSE(iovas.allocate(gib + page, page));
  const std::set whole{iovas.allocate(gib, page), iovas.allocate(gib, page)};
  EXPECT_EQ(whole, (std::set<std::optional<Iova>>{Iova{7 * gib}, Iova{9 * gib}}));
  EXPECT_EQ(iovas.allocate(gib - page, page), Iova{10 * gib + page});
  EXPECT_FALSE(iovas.allocate(page, page));
}

TEST(IovaAllocator, FindsTheOnlyExtentWithTheRightPhase) {
  std::vector<IovaRange> ranges(100);
  for (u64 start = 8 * gib; IovaRange & one_page : ranges) {
    one_page = range(start, start + page);
    start += 2 * page;
  }
  IovaAllocator iovas;
  iovas.keep_within(ranges);
  EXPECT_FALSE(iovas.allocate(page, 2 * mib, 181 * page));
  EXPECT_EQ(iovas.allocate(page, 2 * mib, 180 * page), Iova{8 * gib + 180 * page});
}

TEST(IovaAllocator, RandomUseNeverOverlapsAndFreeingMakesItWhole) {
  IovaAllocator iovas;
  iovas.keep_within({range(4 * gib, 68 * gib)});
  std::seed_seq seed{1};
  std::mt19937_64 random{seed};
  std::map<u64, u64> taken;
  for (int step = 0; step < 20000; ++step) {
    if (const auto victim = taken.lower_bound(4 * gib + random() % (64 * gib));
        step % 3 == 0 && victim != taken.end()) {
      iovas.release(Iova{victim->first}, victim->second);
      taken.erase(victim);
    }
    const u64 bytes = (1 + random() % 64) * page;
    const u64 alignment = page << random() % 10;
    const u64 phase = round_down(random() % alignment, page);
    const u64 start = value_of(iovas.allocate(bytes, alignment, phase).value());
    ASSERT_EQ(start % alignment, phase);
    const auto next = taken.lower_bound(start);
    ASSERT_LE(start + bytes, next == taken.end() ? 68 * gib : next->first);
    ASSERT_GE(start, next == taken.begin() ? 4 * gib : std::prev(next)->first + std::prev(next)->second);
    taken[start] = bytes;
  }
  for (const auto& [start, bytes] : taken) iovas.release(Iova{start}, bytes);
  EXPECT_EQ(iovas.allocate(64 * gib, page), Iova{4 * gib});
}

}  // namespace
}  // namespace barehca::pci
