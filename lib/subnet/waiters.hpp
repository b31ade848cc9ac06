#pragma once

#include <algorithm>
#include <map>

#include "lib/base/clock.hpp"
#include "lib/subnet/result.hpp"

namespace barehca::subnet {

/// Callers that wait for answers, each with its own deadline. A callback may add more.
template <class Question, class Answer>
class Waiters {
 public:
  void add(const Question& question, Instant deadline, Callback<Answer> done) {
    waiting_.emplace(question, Waiter{deadline, std::move(done)});
  }

  [[nodiscard]] bool contains(const Question& question) const { return waiting_.contains(question); }

  void finish(const Question& question, const Result<Answer>& result) {
    // The newest of a question come last, so those that a callback adds stay.
    for (auto left = waiting_.count(question); left > 0; --left) {
      waiting_.extract(waiting_.lower_bound(question)).mapped().done(result);
    }
  }

  /// Fails those whose time has run out with `why(question)`.
  template <class Why>
  void expire(Instant now, const Why& why) {
    for (auto next = waiting_.begin(); next != waiting_.end();) {
      const auto waiter = next++;
      if (waiter->second.deadline > now) continue;
      const Result<Answer> failure = why(waiter->first);
      waiting_.extract(waiter).mapped().done(failure);
    }
  }

  void fail_all(const Error& error) {
    expire(Instant::max(), [&](const Question&) { return error; });
  }

  [[nodiscard]] Instant next_deadline() const {
    Instant first = Instant::max();
    for (const auto& [question, waiter] : waiting_) first = std::min(first, waiter.deadline);
    return first;
  }

 private:
  struct Waiter {
    Instant deadline;
    Callback<Answer> done;
  };

  std::multimap<Question, Waiter> waiting_;
};

}  // namespace barehca::subnet
