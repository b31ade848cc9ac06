#include "lib/compat/rdmacm/directory.hpp"

#include <poll.h>
#include <sys/un.h>

#include "lib/base/text.hpp"
#include "lib/compat/rdmacm/rdmacm.hpp"

namespace barehca::rdmacm {
namespace {

/// A listener that is stopped for longer is taken to be absent.
constexpr int answer_patience_ms = 30'000;

std::string fabric_of(std::string_view device) {
  for (const std::string_view option : split(device, ',')) {
    const auto sides = split(option, '=');
    if (sides.size() == 2 && lower_case(trimmed(sides[0])) == "fabric") return lower_case(trimmed(sides[1]));
  }
  return {};
}

/// A socket that `attach` has bound or connected to the name, or none if that failed.
Descriptor socket_at(const std::string& name, int (*attach)(int, const sockaddr*, socklen_t)) {
  Descriptor socket{::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
  if (!socket) refuse(errno);
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t length = name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length);
  if (attach(socket.get(), reinterpret_cast<const sockaddr*>(&address), size) != 0) return {};
  return socket;
}

bool is_same_user(const Descriptor& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

void answer_all(int listening, const Gid& gid) {
  while (const Descriptor asker{accept4(listening, nullptr, nullptr, SOCK_CLOEXEC)}) {
    if (is_same_user(asker)) send(asker.get(), gid.data(), gid.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  }
}

std::optional<Gid> ask(const std::string& name) {
  const Descriptor socket = socket_at(name, connect);
  if (!socket || !is_same_user(socket)) return std::nullopt;
  pollfd readable{.fd = socket.get(), .events = POLLIN};
  TEMP_FAILURE_RETRY(poll(&readable, 1, answer_patience_ms));
  Gid gid{};
  if (recv(socket.get(), gid.data(), gid.size(), 0) != std::ssize(gid)) return std::nullopt;
  return gid;
}

}  // namespace

Directory::Entry::Entry(const Directory& directory, std::uint64_t service, const Gid& gid, Watches& watches) {
  if (!directory.is_shared()) return;
  require(take(directory.name_of(directory.own_ip_, service), gid, watches), EADDRINUSE);
  // Several hosts may listen on one port. The first is the one that the others reach as 127.0.0.1.
  if (directory.own_ip_) take(directory.name_of(std::nullopt, service), gid, watches);
}

bool Directory::Entry::take(const std::string& name, const Gid& gid, Watches& watches) {
  Descriptor socket = socket_at(name, bind);
  if (!socket) return false;
  const int listening = socket.get();
  if (listen(listening, SOMAXCONN) != 0) refuse(errno);
  Name& taken = names_.emplace_back();
  taken.socket = std::move(socket);
  taken.watch.emplace(watches, listening, [listening, gid] { answer_all(listening, gid); });
  return true;
}

void Directory::Entry::abandon() noexcept {
  for (Name& name : names_) name.socket = {};
}

Directory::Directory(std::string_view device, const std::optional<IpAddress>& own_ip)
    : fabric_{fabric_of(device)}, own_ip_{own_ip} {}

std::string Directory::name_of(const std::optional<IpAddress>& host, std::uint64_t service) const {
  return "barehca/port/" + std::to_string(service) + "/" + (host ? host->text() : "any") + "/" + fabric_;
}

bool Directory::is_taken(std::uint64_t service) const {
  return is_shared() && socket_at(name_of(own_ip_, service), connect);
}

std::optional<Gid> Directory::find(const IpAddress& host, std::uint64_t service) const {
  return is_shared() ? ask(name_of(host, service)) : std::nullopt;
}

std::optional<Gid> Directory::find_anywhere(std::uint64_t service) const {
  if (const auto gid = own_ip_ ? find(*own_ip_, service) : std::nullopt) return gid;
  return is_shared() ? ask(name_of(std::nullopt, service)) : std::nullopt;
}

}  // namespace barehca::rdmacm
