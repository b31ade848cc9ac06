// A guest that works shows that the walk finds what is mapped. These show that it refuses the rest.
#include "apps/lab/iommu.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>

namespace barehca::lab {
namespace {

using model::Direction;

constexpr u64 ram_bytes = 0x10000;
constexpr RequesterId card{0x0120};  // 01:04.0

// Tables, by guest-physical address.
constexpr u64 root = 0x1000;
constexpr u64 contexts = 0x2000;
constexpr u64 top = 0x3000;
constexpr u64 middle = 0x4000;
constexpr u64 bottom = 0x5000;
constexpr u64 interrupts = 0x6000;
constexpr u64 context = contexts + 16 * 0x20;

constexpr u64 present = 1;
constexpr u64 readable = 1;
constexpr u64 read_write = 3;
constexpr u64 large = 0x80;
constexpr u64 three_levels = 1;

constexpr u64 iova = u64{1} << 30 | 2 << 21 | 3 << 12 | 0x456;

class IommuTest : public testing::Test {
 protected:
  IommuTest() {
    std::vector<RamRange> ranges;
    ranges.push_back({0, ram_bytes, 0, Descriptor{::memfd_create("ram", 0)}});
    EXPECT_EQ(::ftruncate(ranges[0].file.get(), ram_bytes), 0);
    ram.replace(ranges);
    iommu.use({.root = root, .interrupts = interrupts});

    put(root + 16 * 1, contexts | present);
    put(context, top | present);
    put(context + 8, three_levels);
    put(top + 8 * 1, middle | read_write);
    put(middle + 8 * 2, bottom | read_write);
    put(bottom + 8 * 3, 0xabc000 | read_write);
  }

  void put(u64 address, u64 word) { store(ram.find(address, sizeof word), word); }

  GuestRam ram;
  Iommu iommu{ram};
};

TEST_F(IommuTest, TranslatesSmallAndLargePages) {
  EXPECT_EQ(iommu.translate(card, iova, Direction::write), 0xabc456);
  put(middle + 8 * 2, 0x40200000 | large | read_write);
  EXPECT_EQ(iommu.translate(card, iova, Direction::write), 0x40203456);
}

TEST_F(IommuTest, CountsEachMappedPageOnce) {
  constexpr u64 large_page = 2 << 20;
  EXPECT_EQ(iommu.mapped_bytes(card), Iommu::page_size);
  put(bottom + 8 * 4, 0xabc000 | readable);
  put(bottom + 8 * 5, 0x40201000 | readable);
  put(middle + 8 * 3, 0x40200000 | large | read_write);
  EXPECT_EQ(iommu.mapped_bytes(card), Iommu::page_size + large_page);
  EXPECT_EQ(iommu.mapped_bytes(RequesterId{0x0128}), 0);
}

TEST_F(IommuTest, RefusesWhatIsNotMapped) {
  EXPECT_FALSE(iommu.translate(card, iova + Iommu::page_size, Direction::read));
  EXPECT_FALSE(iommu.translate(card, iova | u64{1} << 39, Direction::read));
  EXPECT_FALSE(iommu.translate(RequesterId{0x0128}, iova, Direction::read));
  EXPECT_FALSE(iommu.translate(RequesterId{0x0220}, iova, Direction::read));
}

TEST_F(IommuTest, WritingNeedsTheRightAtEveryLevel) {
  put(top + 8 * 1, middle | readable);
  EXPECT_TRUE(iommu.translate(card, iova, Direction::read));
  EXPECT_FALSE(iommu.translate(card, iova, Direction::write));
}

TEST_F(IommuTest, RemapsOnlyInterruptsThatHaveAnEntry) {
  constexpr u64 handle_5 = 0xfee00000 | 5 << 5 | 0x10;
  EXPECT_FALSE(iommu.remap({handle_5, 0}));

  put(interrupts + 16 * 5, u64{0x01} << 40 | 0x31 << 16 | present);
  const auto message = iommu.remap({handle_5, 0});
  ASSERT_TRUE(message);
  EXPECT_EQ(message->address, 0xfee01000);
  EXPECT_EQ(message->data, 0x31);
}

TEST_F(IommuTest, MemoryEndsWhereItsRangeDoes) {
  EXPECT_NE(ram.find(ram_bytes - 8, 8), nullptr);
  EXPECT_EQ(ram.find(ram_bytes - 8, 9), nullptr);
}

}  // namespace
}  // namespace barehca::lab
