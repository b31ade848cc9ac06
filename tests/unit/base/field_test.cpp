#include "lib/base/field.hpp"

#include <gtest/gtest.h>

#include "lib/base/fail.hpp"

namespace barehca {
namespace {

struct Sample {
  static constexpr u32 size = 16;
  Field<Sample> middle{"middle", 0x00, 23, 8};
  Field<Sample, bool> top{"top", 0x00, 31, 31};
  Field<Sample, u64> address{"address", 0x04, 63, 0};
};
constexpr Sample sample;

TEST(Field, StoresBigEndianAndLeavesItsNeighboursAlone) {
  Image<Sample> image;
  image.set(sample.top, true).set(sample.middle, 0xffff).set(sample.middle, 0x1234);
  image.set(sample.address, 0x0102030405060708);
  EXPECT_EQ(image.bytes, (std::array<u8, 16>{0x80, 0x12, 0x34, 0, 1, 2, 3, 4, 5, 6, 7, 8}));
  EXPECT_EQ(image.get(sample.middle), 0x1234U);
  EXPECT_EQ(image.get(sample.address), 0x0102030405060708U);
}

TEST(Field, DescribesTheFieldsThatAreSet) {
  EXPECT_EQ(Image<Sample>{}.set(sample.middle, 16).set(sample.top, true).describe(), "middle=0x10 top=0x1");
}

TEST(Field, RefusesAPlaceOutsideItsBlock) {
  EXPECT_THROW((Field<Sample, u64>{"late", 0x0c, 63, 0}), std::out_of_range);
}

TEST(Printable, EscapesWhatATerminalWouldActOn) { EXPECT_EQ(printable("a\x1b[2J\n"), "a\\x1b[2J\\x0a"); }

}  // namespace
}  // namespace barehca
