#include "lib/compat/rdmacm/watches.hpp"

#include <sys/epoll.h>

#include "lib/compat/rdmacm/rdmacm.hpp"

namespace barehca::rdmacm {

Watches::Watches() : epoll_{epoll_create1(EPOLL_CLOEXEC)} {
  if (!epoll_) refuse(errno);
}

// By edge, so that a handler which cannot get on, for want of memory or descriptors, does not spin.
Watches::Watch::Watch(Watches& all, int descriptor, std::function<void()> handler)
    : all_{all}, descriptor_{descriptor}, tag_{++all.tags_} {
  epoll_event interest{.events = EPOLLIN | EPOLLET, .data = {.u64 = tag_}};
  if (epoll_ctl(all_.epoll_.get(), EPOLL_CTL_ADD, descriptor, &interest) != 0) refuse(errno);
  all_.handlers_[tag_] = std::move(handler);
}

Watches::Watch::~Watch() {
  epoll_ctl(all_.epoll_.get(), EPOLL_CTL_DEL, descriptor_, nullptr);
  all_.handlers_.erase(tag_);
}

std::optional<std::uint64_t> Watches::wait() const {
  epoll_event ready{};
  if (TEMP_FAILURE_RETRY(epoll_wait(epoll_.get(), &ready, 1, -1)) != 1) return std::nullopt;
  return std::uint64_t{ready.data.u64};
}

void Watches::handle(std::uint64_t tag) const {
  const auto found = handlers_.find(tag);
  if (found == handlers_.end()) return;
  const std::function<void()> handler = found->second;  // it may end its own watch
  handler();
}

}  // namespace barehca::rdmacm
