#include "lib/compat/ibverbs/mailbox.hpp"

#include <sys/socket.h>

#include <array>

#include "lib/compat/ibverbs/boundary.hpp"

namespace barehca::ibverbs {

Mailbox::Mailbox() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) refuse(errno);
  reader_ = Descriptor{ends[0]};
  writer_ = Descriptor{ends[1]};
}

bool Mailbox::wait() const {
  char byte = 0;
  return recv(reader_.get(), &byte, 1, MSG_PEEK) == 1;
}

void Mailbox::put(const Notice& notice) {
  notices_.push_back(notice);
  if (notices_.size() == 1) send(writer_.get(), "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

std::optional<Notice> Mailbox::take() {
  if (notices_.empty()) return std::nullopt;
  const Notice notice = notices_.front();
  notices_.pop_front();
  clear_if_empty();
  return notice;
}

void Mailbox::withdraw(const Object& subject) {
  const auto is_about_it = [&](const Notice& notice) { return notice.subject == &subject; };
  if (std::erase_if(notices_, is_about_it) != 0) clear_if_empty();
}

void Mailbox::clear_if_empty() const {
  char byte = 0;
  if (notices_.empty()) recv(reader_.get(), &byte, 1, MSG_DONTWAIT);
}

}  // namespace barehca::ibverbs
