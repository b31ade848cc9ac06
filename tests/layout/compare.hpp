// Holds a driver's layouts against the model's. They were written apart, from different sources, and
// only this folder sees both. Settle a mismatch from the sources, never by copying one side.
#pragma once

#include <gtest/gtest.h>

#include <map>
#include <string>
#include <vector>

#include "lib/base/field.hpp"

namespace barehca::test {

/// A block of the model's, at its offset in the driver's block.
struct Part {
  std::span<const FieldInfo> fields;
  u32 offset = 0;
  std::string prefix{};  ///< Put before its names, where two parts use the same.
};

template <class Block>
Part part(u32 offset = 0, std::string prefix = "") {
  return {fields_of<Block>(), offset, std::move(prefix)};
}

/// For a mailbox that a family shares in part with others.
template <class Shared, class Own>
std::vector<FieldInfo> fields_of_both() {
  std::vector<FieldInfo> fields{fields_of<Shared>().begin(), fields_of<Shared>().end()};
  fields.insert(fields.end(), fields_of<Own>().begin(), fields_of<Own>().end());
  return fields;
}

enum class Match : u8 {
  exact,
  same_low_bit,   ///< The sources differ on how wide a number is.
  same_high_bit,  ///< They differ on how many low bits of an aligned address they leave out.
  inside,         ///< The model keeps a whole word of flags.
  absent,         ///< The model has no field here.
};

struct Twin {
  Twin(const char* model_name, Match how = Match::exact) : name{model_name}, match{how} {}

  std::string name;
  Match match;
};

/// By the driver's name. A field that is not listed has the same name on both sides.
using Twins = std::map<std::string, Twin>;

/// Every one of the driver's fields must lie where its twin does.
::testing::AssertionResult agree(std::span<const FieldInfo> driver, const std::vector<Part>& model,
                                 Twins twins = {});

}  // namespace barehca::test
