#include "tests/layout/compare.hpp"

#include <fmt/core.h>

#include <optional>

namespace barehca::test {
namespace {

/// Counted from the block's first bit on the wire.
struct Bits {
  u32 high;
  u32 low;
};

Bits bits_of(const FieldInfo& field, u32 block_offset) {
  const u32 last = (block_offset + field.offset) * 8 + (field.wide() ? 63 : 31);
  return {last - field.high, last - field.low};
}

std::optional<Bits> find(const std::vector<Part>& parts, const std::string& name) {
  for (const Part& part : parts) {
    for (const FieldInfo& field : part.fields) {
      if (part.prefix + field.name == name) return bits_of(field, part.offset);
    }
  }
  return {};
}

bool matches(Bits driver, Bits model, Match match) {
  if (match == Match::inside) return driver.high >= model.high && driver.low <= model.low;
  return (match == Match::same_low_bit || driver.high == model.high) &&
         (match == Match::same_high_bit || driver.low == model.low);
}

}  // namespace

::testing::AssertionResult agree(std::span<const FieldInfo> driver, const std::vector<Part>& model,
                                 Twins twins) {
  std::string problems;
  for (const FieldInfo& field : driver) {
    const auto listed = twins.extract(field.name);
    const Twin twin = listed ? listed.mapped() : Twin{field.name};
    if (twin.match == Match::absent) continue;
    const Bits ours = bits_of(field, 0);
    const std::optional<Bits> theirs = find(model, twin.name);
    if (!theirs) {
      problems += fmt::format("\n  {}: the model has no {}", field.name, twin.name);
    } else if (!matches(ours, *theirs, twin.match)) {
      problems += fmt::format("\n  {} is at bits {}-{}, but the model's {} at {}-{}", field.name, ours.high,
                              ours.low, twin.name, theirs->high, theirs->low);
    }
  }
  for (const auto& [name, twin] : twins) problems += fmt::format("\n  the driver has no {}", name);
  return problems.empty() ? ::testing::AssertionSuccess() : ::testing::AssertionFailure() << problems;
}

}  // namespace barehca::test
