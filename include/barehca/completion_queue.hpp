#pragma once

#include <barehca/detail/handle.hpp>
#include <barehca/detail/paths.hpp>

namespace barehca {

struct CqOptions {
  std::uint32_t depth = 1023;
};

enum class Wake : std::uint8_t {
  any,
  solicited,  ///< A solicited receive, or any failure.
};

/// A CQ, its queue pairs and their shared receive queues are used by one thread at a time.
class BHCA_API CompletionQueue : public detail::Handle<detail::CqObject> {
 public:
  /// Takes completions that are waiting, oldest first, and returns how many. It never blocks.
  [[nodiscard]] std::size_t poll(std::span<Completion> into) noexcept {
    return bhca_detail_poll(ring_, into.data(), into.size());
  }

  /// Polls until one completion arrives, and returns it whether it failed or not. Throws at the timeout.
  Completion wait(Timeout timeout);

  /// Asks for descriptor() to become readable at the next completion. Poll once more after arming.
  void arm(Wake wake = Wake::any);

  /// For epoll. It belongs to the CQ, and stays readable until acknowledge().
  [[nodiscard]] int descriptor() const;

  /// Clears the descriptor, and returns how many wake-ups there were since the last call.
  std::uint64_t acknowledge();

  /// Sleeps until the armed CQ wakes, and acknowledges that. False at the timeout.
  bool sleep(Timeout timeout);

  /// As events name it.
  [[nodiscard]] std::uint32_t number() const noexcept;

  /// How many completions it can hold: what was granted.
  [[nodiscard]] std::uint32_t depth() const noexcept;

  /// How many it would have to hold if every queue that reports to it filled up and completed.
  [[nodiscard]] std::uint64_t demand() const noexcept;

  /// Safe under traffic. Returns the granted depth. Refused, with nothing changed, if more are waiting.
  std::uint32_t resize(std::uint32_t depth);

  /// Grows to demand() if it is smaller. Returns the depth.
  std::uint32_t fit();

 private:
  friend detail::Internals;
  friend detail::Rings;
  detail::CompletionRing* ring_ = nullptr;
};

}  // namespace barehca
