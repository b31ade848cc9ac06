#include "lib/compat/ibverbs/mailbox.hpp"

namespace barehca::ibverbs {

void Mailbox::put(const Notice& notice) {
  notices_.push_back(notice);
  readiness_.set(true);
}

std::optional<Notice> Mailbox::take() {
  if (notices_.empty()) return std::nullopt;
  const Notice notice = notices_.front();
  notices_.pop_front();
  readiness_.set(!notices_.empty());
  return notice;
}

void Mailbox::withdraw(const Object& subject) {
  std::erase_if(notices_, [&](const Notice& notice) { return notice.subject == &subject; });
  readiness_.set(!notices_.empty());
}

}  // namespace barehca::ibverbs
