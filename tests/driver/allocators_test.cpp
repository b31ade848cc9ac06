#include <gtest/gtest.h>

#include <algorithm>
#include <list>
#include <random>
#include <set>

#include "drivers/common/tables/buddy.hpp"
#include "drivers/common/tables/number_pool.hpp"
#include "tests/unit/pci/refusal.hpp"

namespace barehca::common {
namespace {

TEST(NumberPool, ReusesTheLowestIndexUnderANewNumber) {
  NumberPool pool{{"things", "free one", 4, 16, 24}};
  std::optional<NumberPool::Lease> first{std::in_place, pool};
  const NumberPool::Lease second{pool};
  EXPECT_EQ(first->number(), 4U);
  EXPECT_EQ(second.number(), 5U);
  first.reset();
  first.emplace(pool);
  EXPECT_EQ(first->index(), 4U);
  EXPECT_EQ(first->number(), 20U);
}

TEST(NumberPool, NeverGivesTheMulticastQpn) {
  NumberPool pool{{"things", "free one", 15, 16, 6}};
  for (int reuse = 0; reuse < 20; ++reuse) EXPECT_NE(NumberPool::Lease{pool}.number(), 0x3fU);
}

/// The numbers of one index, reused that many times.
std::vector<u32> unpredictable_numbers(u32 number_bits, u32 reuses) {
  NumberPool pool{{"keys", "free one", 4, 16, number_bits, true}};
  std::vector<u32> numbers;
  while (numbers.size() < reuses) numbers.push_back(NumberPool::Lease{pool}.number());
  return numbers;
}

TEST(NumberPool, AnUnpredictableNumberComesBackOnlyAfterAllOthers) {
  for (const u32 spare_bits : {0, 1, 2, 7, 14}) {
    const u32 choices = 1U << spare_bits;
    const std::vector<u32> numbers = unpredictable_numbers(4 + spare_bits, choices);
    const std::set<u32> distinct{numbers.begin(), numbers.end()};
    EXPECT_EQ(distinct.size(), choices);
    EXPECT_LT(*distinct.rbegin(), 16 * choices);
    EXPECT_TRUE(std::ranges::all_of(numbers, [](u32 number) { return number % 16 == 4; }));
  }
}

// A peer that has learnt which number follows which in one process knows nothing of another.
TEST(NumberPool, EachPoolHasAnOrderOfItsOwn) {
  constexpr u32 choices = 1 << 10;
  std::set<std::pair<u32, u32>> successions;
  for (int pool = 0; pool < 2; ++pool) {
    const std::vector<u32> numbers = unpredictable_numbers(4 + 10, choices);
    for (u32 i = 1; i < choices; ++i) successions.emplace(numbers[i - 1], numbers[i]);
  }
  EXPECT_GT(successions.size(), choices * 3 / 2);
}

TEST(NumberPool, RunsOutWithTheRemedyAndRecovers) {
  NumberPool pool{{"things", "free one", 6, 8}};
  std::list<NumberPool::Lease> leases;
  leases.emplace_back(pool);
  leases.emplace_back(pool);
  EXPECT_TRUE(test::refused([&] { leases.emplace_back(pool); }, {"all 2 things", "free one"}));
  leases.pop_back();
  EXPECT_EQ(NumberPool::Lease{pool}.number(), 7U);
}

TEST(Buddy, RunsAreAlignedDisjointAndJoinAgain) {
  constexpr u32 log_units = 10;
  Buddy buddy{log_units};
  std::mt19937 random{1};  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  std::vector<std::pair<u64, u32>> held;
  std::set<u64> used;
  const auto give_back = [&](std::size_t which) {
    const auto [first, order] = held[which];
    buddy.give_back(first, order);
    used.erase(used.find(first), used.lower_bound(first + (1U << order)));
    held.erase(held.begin() + static_cast<std::ptrdiff_t>(which));
  };
  for (int step = 0; step < 5000; ++step) {
    const u32 order = random() % 7;
    const std::optional<u64> first = random() % 5 < 3 ? buddy.take(order) : std::nullopt;
    if (first) {
      ASSERT_EQ(*first % (1U << order), 0U);
      for (u64 unit = *first; unit < *first + (1U << order); ++unit)
        ASSERT_TRUE(unit < 1U << log_units && used.insert(unit).second);
      held.emplace_back(*first, order);
    } else if (!held.empty()) {
      give_back(random() % held.size());
    }
  }
  while (!held.empty()) give_back(0);
  EXPECT_EQ(buddy.take(log_units + 1), std::nullopt);
  EXPECT_EQ(buddy.take(log_units), 0U);
}

}  // namespace
}  // namespace barehca::common
