#pragma once

#include <deque>
#include <mutex>

#include "lib/base/immovable.hpp"
#include "lib/management/message.hpp"
#include "lib/verbs/signal.hpp"

namespace barehca::management {

using barehca_private::Message;

/// The messages that wait for a program to take them. Safe from any thread.
class Inbox : Immovable {
 public:
  /// With this much waiting, whatever the program did not ask for is refused.
  static constexpr std::size_t full_at_bytes = 4 << 20;

  void push(Message message);
  [[nodiscard]] bool is_full() const;

  /// See Channel::receive().
  std::optional<Message> take(std::size_t room);

  /// Nothing more will come, since the card has failed.
  void fail();

  [[nodiscard]] bool has_news() const;

  /// Raised while has_news().
  [[nodiscard]] const verbs::Signal& signal() const noexcept { return signal_; }

 private:
  mutable std::mutex mutex_;
  std::deque<Message> messages_;
  std::size_t bytes_ = 0;
  bool failed_ = false;
  verbs::Signal signal_;
};

}  // namespace barehca::management
