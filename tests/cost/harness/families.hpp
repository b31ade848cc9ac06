// Everything that is measured, and what is found out about it.
#pragma once

#include <string>

#include "tests/cost/harness/case.hpp"
#include "tests/cost/harness/scale.hpp"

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

/// What the test demands of a row's instructions. Zero demands nothing.
struct Target {
  double least_gain = 0;
  double most_instructions = 0;
};

struct Comparison {
  std::string family;
  std::string peer_name;
  Row row;
  Subject ours, scalar, peer;
  Subject extended_peer;  ///< It has a test only where the provider has a second way to poll.
  Subject from_c;
  Target target;
  bool has_records;  ///< Without doorbell records, receives and polls ring doorbells too.
  Subject drop_in;   ///< The calls of `peer`, on ours. It has a test only in some families.

  /// A figure of the peer's, by the better of its interfaces.
  [[nodiscard]] double best_peer(double Subject::*figure) const {
    return extended_peer.test ? std::min(peer.*figure, extended_peer.*figure) : peer.*figure;
  }

  [[nodiscard]] double gain(double Subject::*figure) const { return best_peer(figure) / ours.*figure; }
};

struct Suite {
  Subject empty;
  std::vector<Comparison> comparisons;
  std::vector<Scaling> scalings;

  /// Opens every device.
  static Suite make();

  void measure_scalings();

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
