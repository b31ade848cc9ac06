// Everything that is measured, and what is found out about it.
#pragma once

#include <string>

#include "tests/cost/harness/case.hpp"

namespace barehca::cost {

/// Instructions of note, over a number of calls.
struct Specials {
  u32 calls = 0;
  u32 locked = 0;
  u32 fences = 0;
  u32 system_calls = 0;
  u32 mmio_accesses = 0;
};

struct Subject {
  std::string label;
  std::unique_ptr<Case> test;
  double instructions = 0;  ///< Per operation.
  double nanoseconds = 0;   ///< Per operation.
  Specials specials;
};

struct Comparison {
  std::string family;
  std::string peer_name;
  Row row;
  Subject ours, scalar, peer;
};

struct Suite {
  Subject empty;
  std::vector<Comparison> comparisons;

  /// Opens every device.
  static Suite make();

  /// The empty region comes first.
  std::vector<Subject*> subjects();
};

/// Calls `step` for each subject, and names the subject in whatever that throws.
template <class Step>
void for_each(const std::vector<Subject*>& subjects, Step step) {
  for (Subject* subject : subjects) {
    try {
      step(*subject);
    } catch (const std::exception& error) {
      throw std::runtime_error{subject->label + ": " + error.what()};
    }
  }
}

}  // namespace barehca::cost
