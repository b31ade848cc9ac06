#include "lib/model/fabric/admission.hpp"

#include <poll.h>
#include <sys/un.h>

#include <cerrno>

#include "lib/base/fail.hpp"

namespace barehca::model::fabric {
namespace {

constexpr int patience_seconds = 30;

class SocketName {
 public:
  explicit SocketName(std::string_view address) {
    const std::string name = fmt::format("barehca/fabric/{}", address.substr(0, longest_address));
    name.copy(&name_.sun_path[1], name.size());
    size_ = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + name.size());
  }

  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&name_); }
  [[nodiscard]] socklen_t size() const { return size_; }

 private:
  sockaddr_un name_{.sun_family = AF_UNIX};
  socklen_t size_;
};

/// A Welcome with room for one descriptor.
struct Envelope {
  Welcome welcome{};
  iovec data{&welcome, sizeof welcome};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
};

[[noreturn]] void refuse(const char* action) {
  const auto cause = static_cast<std::errc>(errno);
  fail(cause, "cannot {} a model fabric: {}; check `ulimit -n`, and that Unix sockets are allowed", action,
       std::make_error_code(cause).message());
}

}  // namespace

Descriptor listen_at(std::string_view address) {
  const SocketName name{address};
  Descriptor socket{::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
  if (!socket || ::bind(socket.get(), name.get(), name.size()) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0) {
    refuse("start");
  }
  return socket;
}

Descriptor connect_to(std::string_view address) {
  const SocketName name{address};
  Descriptor socket{::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)};
  const timeval patience{.tv_sec = patience_seconds};
  if (!socket || ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) != 0) {
    refuse("join");
  }
  if (TEMP_FAILURE_RETRY(::connect(socket.get(), name.get(), name.size())) == 0) return socket;
  if (errno != ECONNREFUSED) refuse("join");
  fail(std::errc::no_such_device,
       "there is no model fabric at \"{}\"; it lasts as long as its `barehca run`, and is reached only from "
       "that network namespace",
       printable(address));
}

std::optional<ucred> peer_if_same_user(const Descriptor& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  const bool known = ::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0;
  return known && peer.uid == ::geteuid() ? std::optional{peer} : std::nullopt;
}

void send_welcome(const Descriptor& socket, const Welcome& welcome, const Descriptor* memory) {
  Envelope envelope{.welcome = welcome};
  if (memory == nullptr) {
    envelope.message.msg_controllen = 0;
  } else {
    cmsghdr* const rights = CMSG_FIRSTHDR(&envelope.message);
    *rights = {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    store(CMSG_DATA(rights), memory->get());
  }
  ::sendmsg(socket.get(), &envelope.message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

std::optional<Welcome> receive_welcome(const Descriptor& socket, Descriptor& memory) {
  constexpr int milliseconds_per_second = 1000;
  pollfd readable{.fd = socket.get(), .events = POLLIN};
  TEMP_FAILURE_RETRY(::poll(&readable, 1, patience_seconds * milliseconds_per_second));

  Envelope envelope;
  if (::recvmsg(socket.get(), &envelope.message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) <= 0) return std::nullopt;
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.message);
      rights != nullptr && rights->cmsg_type == SCM_RIGHTS) {
    memory = Descriptor{load<int>(CMSG_DATA(rights))};
  }
  return envelope.welcome;
}

}  // namespace barehca::model::fabric
