#include "apps/barehca/quantity.hpp"

#include <gtest/gtest.h>

#include <barehca/error.hpp>

#include "apps/barehca/bench/connection.hpp"

namespace barehca::cli {
namespace {

TEST(Quantity, SizesAreReadAsPeopleTypeThem) {
  for (const char* text :
       {"4096", "4k", "4K", "4KB", "4 KiB", " 4kib\r\n", "4,096", "4_096", "4096B", "04096"}) {
    EXPECT_EQ(parse_bytes(text, gibibyte), 4096U) << text;
  }
  EXPECT_EQ(parse_bytes("1.5M", gibibyte), 1'572'864U);
  EXPECT_EQ(parse_bytes("1", gibibyte), 1U);
  EXPECT_EQ(parse_bytes("1G", gibibyte), 1'073'741'824U);
}

TEST(Quantity, CountsArePowersOfAThousand) {
  EXPECT_EQ(parse_count("1.1k", 10'000), 1100U);
  EXPECT_EQ(parse_count("2M", 10'000'000), 2'000'000U);
  EXPECT_EQ(parse_count("1e6", 10'000'000), 1'000'000U);
  EXPECT_EQ(parse_count("1,000,000", 10'000'000), 1'000'000U);
}

TEST(Quantity, SecondsMayHaveTheirUnitAndNoOther) {
  for (const char* text : {"5", "5s", " 5 S\r\n"}) EXPECT_EQ(parse_seconds(text).count(), 5) << text;
  for (const char* text : {"s", "0s", "0.5", "5m", "5ms", "5min", "1h"}) {
    EXPECT_THROW(parse_seconds(text), Error) << text;
  }
}

TEST(Quantity, AnythingElseIsRefused) {
  for (const char* text : {"", " ", "0", "-1", "1.5", "1,5", "K", "4T", "4kk", "4km", "4 4", "nan", "inf",
                           "0x10", "1073741825", "18446744073709551617", "1e999"}) {
    EXPECT_THROW(parse_bytes(text, gibibyte), Error) << text;
  }
}

TEST(Quantity, SizesAreShownExactlyWhereTheyCanBe) {
  EXPECT_EQ(format_bytes(1023), "1023 B");
  EXPECT_EQ(format_bytes(65'536), "64 KiB");
  EXPECT_EQ(format_bytes(1'572'864), "1.50 MiB");
}

TEST(TcpAddress, TakesNamesAndBothKindsOfNumber) {
  using bench::TcpAddress;
  EXPECT_EQ(TcpAddress::parse(" Host-A:7\r\n").text(), "host-a:7");
  EXPECT_EQ(TcpAddress::parse("127.0.0.1").text(), "127.0.0.1:18515");
  EXPECT_EQ(TcpAddress::parse("[::1]:7").text(), "[::1]:7");
  EXPECT_EQ(TcpAddress::parse("::1").text(), "[::1]:18515");
  for (const char* text : {"", ":7", "a:", "a:65536", "a:-1", "a:b", "[]"}) {
    EXPECT_THROW(TcpAddress::parse(text), Error) << text;
  }
}

}  // namespace
}  // namespace barehca::cli
