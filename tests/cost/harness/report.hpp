#pragma once

#include "tests/cost/harness/families.hpp"

namespace barehca::cost {

/// Markdown.
void print_tables(const Suite& suite);

/// With `scalar`, "ours" is the scalar form.
void print_json(const Suite& suite, bool scalar);

/// Holds each row against its targets, in the Test Anything Protocol. True if all are met.
bool print_verdicts(const Suite& suite);

}  // namespace barehca::cost
