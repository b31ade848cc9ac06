#pragma once

#include <atomic>
#include <barehca/connection.hpp>
#include <deque>
#include <functional>

#include "lib/base/immovable.hpp"

namespace barehca::cm {

/// Events on their way to the program. A connection raises only a few, and backlogs bound the requests.
class Inbox : Immovable {
 public:
  using Filter = std::function<bool(const ConnectionEvent&)>;

  /// `on_change` hears when the first event comes and when the last goes.
  explicit Inbox(std::function<void(bool waiting)> on_change) : on_change_{std::move(on_change)} {}

  void push(ConnectionEvent event);

  /// The oldest, or the oldest that passes `wanted`.
  std::optional<ConnectionEvent> pop(const Filter& wanted = {});

  void drop(ConnectionId connection) noexcept;

  /// How many events have come so far. It needs no lock.
  [[nodiscard]] std::uint64_t arrivals() const noexcept { return arrivals_; }

 private:
  std::atomic<std::uint64_t> arrivals_ = 0;
  std::function<void(bool)> on_change_;
  std::deque<ConnectionEvent> events_;
};

}  // namespace barehca::cm
