// The fuzz targets without libFuzzer: their seeds, those seeds spoiled at random, and what libFuzzer found.
#include <gtest/gtest.h>

#include "lib/model/core/random.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/torture/torture.hpp"

namespace barehca::fuzz {
namespace {

Input spoiled(Input input, model::Random& random) {
  constexpr u64 most_changes = 8;
  constexpr double chance_of_a_cut = 0.1;
  for (u64 changes = 1 + random.below(most_changes); changes > 0; --changes)
    input[random.below(input.size())] = static_cast<u8>(random.next());
  if (random.chance(chance_of_a_cut)) input.resize(random.below(input.size()));
  return input;
}

class Replay : public testing::TestWithParam<const Target*> {};

TEST_P(Replay, KeepsItsPromisesForSeedsAndSpoiledSeeds) {
  const Target& target = *GetParam();
  const std::vector<Input> seeds = target.seeds();
  ASSERT_FALSE(seeds.empty());
  target.run({});
  for (const Input& seed : seeds) target.run(seed);
  model::Random random{torture::seed()};
  for (u64 round = 0; round < torture::sized(100U, 5'000U); ++round)
    target.run(spoiled(seeds[round % seeds.size()], random));
}

INSTANTIATE_TEST_SUITE_P(Targets, Replay, testing::ValuesIn(targets),
                         [](const auto& target) { return target.param->name; });

TEST(Found, AConnectionRequestThatIsNotWrittenAsItWasRead) {
  EXPECT_NO_THROW(connection_target.run(Input{0, 0, 0, 0, 't', 'e', 's', 't', 'b', 'e', 'd', '5'}));
}

}  // namespace
}  // namespace barehca::fuzz
