// The time and the work of a set of cards and cables. Nothing in a world has a thread, a lock or a clock
// of its own: its owner makes one call at a time and says what time it is, so a seed repeats a run.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "lib/base/clock.hpp"
#include "lib/model/core/list.hpp"
#include "lib/model/core/random.hpp"
#include "lib/model/core/rules.hpp"

namespace barehca::model {

class World;

/// Work that is run once for each wake(). One run is short: longer work wakes itself again.
/// A task must not be destroyed from inside its own run.
class Task : Immovable {
 public:
  Task(World& world, std::function<void()> work) : world_{world}, work_{std::move(work)} {}
  ~Task() { cancel(); }

  /// Each replaces whatever was asked for before.
  void wake();
  void wake_after(Duration delay);
  void cancel();

  [[nodiscard]] bool pending() const { return ready_.listed() || timer_slot_.has_value(); }

 private:
  friend World;
  World& world_;
  std::function<void()> work_;
  List<Task>::Link ready_{this};
  std::optional<std::size_t> timer_slot_;
  Instant due_;
};

/// Outlives its cards and cables.
class World : Immovable {
 public:
  static constexpr u32 default_budget = 64;

  explicit World(u64 seed = 1, Instant start = {}) : now_{start}, random_{seed} {}

  [[nodiscard]] Instant now() const { return now_; }

  /// Moves the clock, never backwards, and runs nothing. On real time, call it before each access to a card.
  void advance_to(Instant now);

  /// For real time: moves the clock to `now` and runs at most `budget` tasks that are due. A late timer
  /// fires once, so a stalled process does not use up its retries. True if more is due already.
  bool run(Instant now, u32 budget = default_budget);

  /// For virtual time: runs everything due within `duration`, each task at its own instant.
  void run_for(Duration duration);

  /// When run() next has work, or nothing if the world is idle. Any access to a card can bring it forward.
  [[nodiscard]] std::optional<Instant> next_due() const;

  Random& random() { return random_; }
  RuleLog& rules() { return rules_; }

 private:
  friend Task;
  void add_timer(Task& task);
  void remove_timer(Task& task);
  void settle_timer(Task& task, std::size_t slot);

  Instant now_;
  Random random_;
  RuleLog rules_;
  List<Task> ready_;
  std::vector<Task*> timers_;  // a binary heap; each task knows its slot, so cancelling is cheap
};

}  // namespace barehca::model
