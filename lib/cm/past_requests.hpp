#pragma once

#include <map>

#include "lib/base/clock.hpp"
#include "lib/cm/messages.hpp"

namespace barehca::cm {

/// Tells a request from all others. A lookup names no node, so the port and LID that it came from stand in.
struct RequestKey {
  Guid node{};
  u8 port = 0;
  Lid lid{};
  u32 id = 0;

  auto operator<=>(const RequestKey&) const = default;
};

/// Requests that are over, kept so that a late duplicate gets the same answer and is not taken for new.
class PastRequests {
 public:
  /// Past this many, those that would expire first go at once.
  static constexpr std::size_t capacity = 4096;

  void remember(const RequestKey& key, const Mad& answer, Instant until) noexcept;

  /// Null if it is not remembered.
  [[nodiscard]] const Mad* answer_to(const RequestKey& key) const;

  /// Returns when the next will expire.
  Instant expire(Instant now);

  [[nodiscard]] std::size_t size() const { return answers_.size(); }

 private:
  void forget_first();

  std::map<RequestKey, Mad> answers_;
  std::multimap<Instant, RequestKey> expiries_;
};

}  // namespace barehca::cm
