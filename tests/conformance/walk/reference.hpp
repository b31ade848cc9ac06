// What a queue pair owes its user, for the random walk to compare with.
#pragma once

#include <deque>

#include "tests/conformance/pair.hpp"

namespace barehca::conformance {

/// Throws what was expected unless it holds.
void require(bool holds, const char* expected);

struct Pending {
  std::uint64_t id = 0;
  Operation operation = Operation::send;
  bool signalled = true;
  std::uint32_t length = 0;
  std::optional<std::uint32_t> immediate;
  View lands_in;                    ///< Where the bytes must be once it has succeeded, if this side knows.
  std::vector<std::uint8_t> bytes;  ///< What they are.
  bool barred = false;              ///< Posted while drained or in error, so it must not succeed.
};

/// A send or receive queue: requests finish in order, and after one flush all others are flushed.
class ReferenceQueue {
 public:
  void post(Pending request);

  /// Checks a completion and the data of each request that it finishes.
  void complete(const Completion& completion, bool in_error);

  /// As leaving send_drained does.
  void lift_bars();

  /// As going to reset does.
  void clear();

  [[nodiscard]] const std::deque<Pending>& pending() const { return pending_; }
  [[nodiscard]] std::uint64_t posted() const { return posted_; }
  [[nodiscard]] std::uint64_t finished() const { return posted_ - dropped_ - pending_.size(); }
  [[nodiscard]] std::uint64_t failed() const { return failed_; }

  /// Whether a completion is certain to come, once the queue runs or is flushed.
  [[nodiscard]] bool owes_a_completion() const;

 private:
  void succeed();

  std::deque<Pending> pending_;
  std::uint64_t posted_ = 0;
  std::uint64_t dropped_ = 0;
  std::uint64_t failed_ = 0;
  bool flushing_ = false;
};

}  // namespace barehca::conformance
