#include "apps/barehca/bench/connection.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <memory>

#include "apps/barehca/quantity.hpp"
#include "lib/base/fail.hpp"
#include "lib/base/text.hpp"

namespace barehca::cli::bench {
namespace {

constexpr int socket_flags = SOCK_NONBLOCK | SOCK_CLOEXEC;

bool is_ready(const Descriptor& socket, short events, std::chrono::milliseconds wait) {
  pollfd request{.fd = socket.get(), .events = events};
  return poll(&request, 1, static_cast<int>(wait.count())) > 0;
}

bool ready_before(const Descriptor& socket, short events, Clock::time_point deadline) {
  constexpr std::chrono::milliseconds slice{100};  // a signal may go to another thread and not end poll()
  while (Clock::now() < deadline) {
    throw_if_stopped();
    if (is_ready(socket, events, slice)) return true;
  }
  return false;
}

void enable(const Descriptor& socket, int level, int option) {
  const int on = 1;
  setsockopt(socket.get(), level, option, &on, sizeof on);
}

/// The first socket, among the address's meanings, for which `attach` returns 0 rather than an errno value.
template <class Attach>
Descriptor open_socket(const TcpAddress& address, std::string_view action, std::string_view remedy,
                       Attach attach) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error =
          getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found)) {
    fail(std::errc::host_unreachable, "cannot find the host '{}': {}; check its name", address.host,
         gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner{found, freeaddrinfo};

  int error = 0;
  for (const addrinfo* meaning = found; meaning != nullptr; meaning = meaning->ai_next) {
    Descriptor socket{::socket(meaning->ai_family, SOCK_STREAM | socket_flags, 0)};
    error = socket ? attach(socket, *meaning) : errno;
    if (error == 0) return socket;
  }
  fail(std::errc{error}, "cannot {} {}: {}; {}", action, address.text(), std::strerror(error), remedy);
}

u16 local_port(const Descriptor& socket) {
  sockaddr_in6 address{};  // large enough for both families, which keep the port in the same place
  socklen_t length = sizeof address;
  getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &length);
  return ntohs(address.sin6_port);
}

[[noreturn]] void lost_peer() {
  fail(std::errc::connection_reset, "the peer closed the connection; see its own output for the reason");
}

}  // namespace

TcpAddress TcpAddress::parse(std::string_view text) {
  TcpAddress address{normalized(text)};
  std::string& host = address.host;
  const std::size_t colon = host.rfind(':');
  bool valid = true;
  if (colon != std::string::npos && (host.find(':') == colon || host[colon - 1] == ']')) {
    const auto port = parse_number<u16>(host.substr(colon + 1));
    valid = port.has_value();
    address.port = port.value_or(0);
    host.erase(colon);
  }
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (!valid || host.empty()) {
    fail(std::errc::invalid_argument, "'{}' is not HOST or HOST:PORT, with a port up to 65535",
         printable(text));
  }
  return address;
}

std::string TcpAddress::text() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

Connection Connection::connect(const TcpAddress& address, Seconds timeout) {
  const auto attach = [&](const Descriptor& socket, const addrinfo& meaning) {
    if (::connect(socket.get(), meaning.ai_addr, meaning.ai_addrlen) != 0 && errno != EINPROGRESS)
      return errno;
    if (!ready_before(socket, POLLOUT, Clock::now() + timeout)) return ETIMEDOUT;
    int error = 0;
    socklen_t length = sizeof error;
    getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &length);
    return error;
  };
  return {open_socket(address, "connect to", "start barehca bench --listen there first", attach), timeout};
}

Connection::Connection(Descriptor socket, Seconds timeout) : socket_{std::move(socket)}, timeout_{timeout} {
  enable(socket_, IPPROTO_TCP, TCP_NODELAY);
}

void Connection::await(short events, Clock::time_point deadline) const {
  if (!ready_before(socket_, events, deadline)) {
    fail(std::errc::timed_out,
         "the peer did not answer over TCP within {} s; check that it runs, or raise --timeout",
         timeout_.count());
  }
}

void Connection::send_line(std::string line) {
  line += '\n';
  const auto deadline = Clock::now() + timeout_;
  for (std::string_view rest = line; !rest.empty();) {
    await(POLLOUT, deadline);
    const ssize_t sent = send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN) lost_peer();
    if (sent > 0) rest.remove_prefix(static_cast<std::size_t>(sent));
  }
}

std::string Connection::receive_line() {
  const auto deadline = Clock::now() + timeout_;
  std::size_t end = 0;
  while ((end = received_.find('\n')) == std::string::npos) {
    if (received_.size() > max_line_bytes) {
      fail(std::errc::protocol_error, "the peer sent a line of over {}; it is not barehca bench",
           format_bytes(max_line_bytes));
    }
    await(POLLIN, deadline);
    std::array<char, 16 * kibibyte> chunk;
    const ssize_t got = recv(socket_.get(), chunk.data(), chunk.size(), 0);
    if (got == 0 || (got < 0 && errno != EAGAIN)) lost_peer();
    if (got > 0) received_.append(chunk.data(), static_cast<std::size_t>(got));
  }
  std::string line = received_.substr(0, end);
  received_.erase(0, end + 1);
  return line;
}

bool Connection::has_news() const { return !received_.empty() || is_ready(socket_, POLLIN, {}); }

Listener::Listener(const TcpAddress& address) : address_{address} {
  const auto attach = [](const Descriptor& socket, const addrinfo& meaning) {
    enable(socket, SOL_SOCKET, SO_REUSEADDR);
    return bind(socket.get(), meaning.ai_addr, meaning.ai_addrlen) == 0 && listen(socket.get(), 1) == 0
               ? 0
               : errno;
  };
  socket_ = open_socket(address, "listen on", "choose a free port and an address of this host", attach);
  address_.port = local_port(socket_);
}

Connection Listener::accept(Seconds timeout) {
  const Descriptor listening = std::move(socket_);
  ready_before(listening, POLLIN, Clock::time_point::max());
  Descriptor client{accept4(listening.get(), nullptr, nullptr, socket_flags)};
  if (!client)
    fail(std::errc{errno}, "cannot accept a client: {}; start both sides again", std::strerror(errno));
  return {std::move(client), timeout};
}

}  // namespace barehca::cli::bench
