#include "lib/inspect/publisher.hpp"

#include <sys/random.h>

#include <algorithm>

#include "lib/agent/service.hpp"
#include "lib/base/fail.hpp"

namespace barehca::inspect {
namespace {

/// For a text that is larger than a socket's buffer.
constexpr Duration sending_period = std::chrono::milliseconds{8};

u64 make_nonce() {
  auto nonce = static_cast<u64>(std::chrono::steady_clock::now().time_since_epoch().count());
  // Early in a boot there may be no randomness yet, and then the time has to do.
  [[maybe_unused]] const ssize_t got = ::getrandom(&nonce, sizeof nonce, GRND_NONBLOCK);
  return nonce;
}

}  // namespace

Publisher::Socket::~Socket() {
  if (*this) ::shutdown(get(), SHUT_RDWR);
}

Publisher::Publisher(std::string device, std::function<std::string()> make_text)
    : address_{::geteuid(), static_cast<u32>(::getpid()), make_nonce(), std::move(device)},
      make_text_{std::move(make_text)},
      listener_{::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)} {
  if (listener_ && address_.bind(listener_.get()) == 0 && ::listen(listener_.get(), most_readers) == 0)
    return;
  const std::error_code error{errno, std::generic_category()};
  fail(static_cast<std::errc>(error.value()), "cannot listen on a local socket: {}", error.message());
}

Instant Publisher::progress(Instant now) {
  if (now >= next_admission_) {
    next_admission_ = agent::next_beat(now, period);
    admit_readers(now);
  }
  readers_.remove_if([now](Reader& reader) { return !reader.send_more(now); });
  return readers_.empty() ? next_admission_ : agent::next_beat(now, sending_period);
}

// Polling the listener, where one might sleep on it, keeps a flood of connections from waking the holder.
void Publisher::admit_readers(Instant now) {
  std::shared_ptr<const std::string> text;
  for (std::size_t count = 0; count < most_readers; ++count) {
    Socket socket{::accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)};
    if (!socket) return;
    if (const auto peer = peer_of(socket.get()); !peer || peer->uid != address_.user) continue;
    if (!text) text = std::make_shared<const std::string>(make_text_());
    if (readers_.size() == most_readers) readers_.pop_front();
    readers_.push_back({std::move(socket), text, now + patience});
  }
}

bool Publisher::Reader::send_more(Instant now) {
  const ssize_t count = ::send(socket.get(), text->data() + sent, text->size() - sent, MSG_NOSIGNAL);
  if (count < 0 && errno != EAGAIN) return false;
  sent += static_cast<std::size_t>(std::max<ssize_t>(count, 0));
  return sent < text->size() && now < deadline;
}

}  // namespace barehca::inspect
