// Lines of text over TCP, with a bound on their length and on every wait for the peer.
#pragma once

#include <string>
#include <string_view>

#include "apps/barehca/waiting.hpp"
#include "lib/base/bytes.hpp"
#include "lib/base/descriptor.hpp"

namespace barehca::cli::bench {

struct TcpAddress {
  static constexpr u16 default_port = 18515;

  std::string host;
  u16 port = default_port;

  /// "HOST", "HOST:PORT" or "[IPV6]:PORT".
  static TcpAddress parse(std::string_view text);
  [[nodiscard]] std::string text() const;
};

class Connection {
 public:
  static constexpr std::size_t max_line_bytes = std::size_t{512} * 1024;

  static Connection connect(const TcpAddress& address, Seconds timeout);
  Connection(Descriptor socket, Seconds timeout);

  void send_line(std::string line);
  std::string receive_line();

  /// Whether the peer has sent something, or has gone.
  [[nodiscard]] bool has_news() const;

 private:
  void await(short events, Clock::time_point deadline) const;

  Descriptor socket_;
  Seconds timeout_;
  std::string received_;
};

class Listener {
 public:
  /// Port 0 takes any that is free.
  explicit Listener(const TcpAddress& address);

  [[nodiscard]] const TcpAddress& address() const { return address_; }

  /// Waits for a client until the program is stopped, and then listens no more.
  Connection accept(Seconds timeout);

 private:
  TcpAddress address_;
  Descriptor socket_;
};

}  // namespace barehca::cli::bench
