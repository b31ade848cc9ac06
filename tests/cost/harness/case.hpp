// One row on one implementation. Every implementation goes through the same loops.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "tests/cost/harness/rows.hpp"
#include "tests/cost/harness/support.hpp"

namespace barehca::cost {

/// A round is fill_queue(), execute_ahead(), region() and finish(). It leaves all queues empty.
class Case : Immovable {
 public:
  explicit Case(const Row& row) : row_{row} {}
  virtual ~Case() = default;

  [[nodiscard]] const Row& row() const { return row_; }

  /// Posts what the region will poll.
  virtual void fill_queue() = 0;

  /// Has the card complete that.
  virtual void execute_ahead() = 0;

  /// The measured operations, from place `begin` up to `end`.
  virtual void region(u32 begin, u32 end) = 0;

  /// Has the card execute what the region posted, and checks the completions.
  virtual void finish() = 0;

  /// The same requests, but the card acts after every call, and so sees every doorbell.
  virtual void stepwise_round() = 0;

  /// Throws unless the data of the rounds since the last call arrived, and no rule of the card was broken.
  virtual void verify() = 0;

  void prepare() {
    fill_queue();
    execute_ahead();
  }

  void round() {
    prepare();
    region(0, row_.operations());
    finish();
  }

 private:
  Row row_;
};

using Cases = std::vector<std::unique_ptr<Case>>;

/// A completion, in no API's form.
struct Outcome {
  u64 id;
  u32 bytes;
  bool ok;
};

/// Driver<row> wraps one API, with row.requests() requests and as many completion slots:
///   fill(request, transfer)  rewrites a request
///   post<count>(request)     posts from that request to the end of its burst; true if all were taken
///   poll(slot, count)        polls into those slots, and returns how many it found
///   outcome(slot)
///   execute(place, count)    has the card complete those operations
///   verify()
template <template <const Row&> class Driver, const Row& r>
class CaseOf final : public Case {
 public:
  template <class Context>
  explicit CaseOf(Context& context) : Case{r}, driver_{context} {
    // Start off-centre, so that some bursts straddle the end of the ring.
    constexpr u32 skew = std::min(5U, r.burst);
    constexpr u32 place = r.burst - skew;
    require(driver_.template post<skew>(place), "the first requests to be taken");
    driver_.execute(place, skew);
    require(driver_.poll(place, skew) == skew, "the first requests to complete");
  }

  void fill_queue() override {
    for (u32 place = 0; r.polls() && place < r.operations(); place += r.burst) post(place);
  }

  void execute_ahead() override {
    if (r.polls()) driver_.execute(0, r.operations());
  }

  void region(u32 begin, u32 end) override {
    for (u32 place = begin; r.part != Part::nothing && place < end; place += r.burst) {
      if constexpr (r.part == Part::poll_empty) require(driver_.poll(0, 1) == 0, "an empty CQ");
      if constexpr (r.polls()) poll(place);
      if constexpr (r.posts()) post(place);
    }
  }

  void finish() override {
    if (r.polls()) check_outcomes(r.operations() - r.requests(), r.requests());
    if (!r.posts()) return;
    driver_.execute(0, r.operations());
    for (u32 place = 0; place < r.operations(); place += r.burst) {
      poll(place);
      check_outcomes(place, r.burst);
    }
  }

  void stepwise_round() override {
    for (u32 place = 0; place < r.operations(); place += r.burst) {
      post(place);
      driver_.execute(place, r.burst);
      poll(place);
      check_outcomes(place, r.burst);
    }
  }

  void verify() override {
    require(driver_.poll(0, 1) == 0, "no surplus completion");
    if (r.posts() || r.polls()) driver_.verify();
  }

 private:
  [[gnu::always_inline]] void post(u32 place) {
    const u32 request = place % r.requests();
    if constexpr (r.part == Part::fill_and_post) {
      for (u32 index = 0; index < r.burst; ++index)
        driver_.fill(request + index, filled_transfer(place + index));
      compiler_barrier();
    }
    require(driver_.template post<r.burst>(request), "every request to be taken");
  }

  [[gnu::always_inline]] void poll(u32 place) {
    require(driver_.poll(place % r.requests(), r.burst) == r.burst, "a completion for every request");
  }

  void check_outcomes(u32 first, u32 count) const {
    for (u32 place = first; place < first + count; ++place) {
      const Outcome outcome = driver_.outcome(place % r.requests());
      const Transfer transfer = transfer_of(r, place);
      require(outcome.ok, "every completion to be a success");
      require(outcome.id == transfer.id, "completions in the order of their requests");
      require(!r.receives() || outcome.bytes == transfer.length, "the length that was sent");
    }
  }

  Driver<r> driver_;
};

template <std::size_t index>
inline constexpr Row row_at = rows[index];

constexpr bool any_row(const Row& /*row*/) { return true; }

template <template <const Row&> class Driver, const Row& row, bool wanted, class Context>
std::unique_ptr<Case> make_case(Context& context) {
  if constexpr (wanted) return std::make_unique<CaseOf<Driver, row>>(context);
  return nullptr;
}

/// One case for each of `rows`, in that order; null for a row that is not wanted.
template <template <const Row&> class Driver, auto wanted = any_row, class Context>
Cases make_cases(Context& context) {
  return [&]<std::size_t... index>(std::index_sequence<index...>) {
    Cases cases;
    (cases.push_back(make_case<Driver, row_at<index>, wanted(rows[index])>(context)), ...);
    return cases;
  }
  (std::make_index_sequence<rows.size()>{});
}

}  // namespace barehca::cost
