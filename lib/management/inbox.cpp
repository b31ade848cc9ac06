#include "lib/management/inbox.hpp"

#include "lib/base/fail.hpp"

namespace barehca::management {

void Inbox::push(Message message) {
  const std::scoped_lock lock{mutex_};
  bytes_ += messages_.emplace_back(std::move(message)).bytes.size();
  if (messages_.size() == 1) signal_.raise();
}

bool Inbox::is_full() const {
  const std::scoped_lock lock{mutex_};
  return bytes_ >= full_at_bytes;
}

std::optional<Message> Inbox::take(std::size_t room) {
  const std::scoped_lock lock{mutex_};
  if (failed_) barehca::fail(std::errc::io_error, "the card has stopped; close it and open it again");
  if (messages_.empty()) return std::nullopt;
  if (messages_.front().bytes.size() > room) return messages_.front();
  Message message = std::move(messages_.front());
  messages_.pop_front();
  bytes_ -= message.bytes.size();
  if (messages_.empty()) signal_.take();
  return message;
}

void Inbox::fail() {
  const std::scoped_lock lock{mutex_};
  failed_ = true;
  signal_.raise();
}

bool Inbox::has_news() const {
  const std::scoped_lock lock{mutex_};
  return failed_ || !messages_.empty();
}

}  // namespace barehca::management
