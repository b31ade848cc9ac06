#pragma once

#include "tests/cost/harness/families.hpp"

namespace barehca::cost {

/// Markdown.
void print_tables(const Suite& suite);

/// With `scalar`, "ours" is the scalar form.
void print_json(const Suite& suite, bool scalar);

/// Locked instructions, fences and MMIO stores in one call.
std::string per_call(const Specials& specials);

}  // namespace barehca::cost
