#include "lib/inspect/reader.hpp"

#include <poll.h>

#include <array>
#include <fstream>
#include <set>

#include "lib/base/fail.hpp"

namespace barehca::inspect {

std::vector<Address> list_publishers() {
  std::ifstream sockets{"/proc/net/unix"};
  if (!sockets) fail(std::errc::no_such_file_or_directory, "cannot read /proc/net/unix; mount /proc");
  std::set<Address> found;  // a connection has its listener's name
  for (std::string line; std::getline(sockets, line);) {
    const std::size_t abstract = line.find(" @");
    if (abstract == std::string::npos) continue;
    if (auto address = Address::parse(line.substr(abstract + 2))) found.insert(std::move(*address));
  }
  return {found.begin(), found.end()};
}

Reader::Reader(Address address)
    : address_{std::move(address)},
      socket_{::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)} {
  if (!socket_) fail(std::errc::too_many_files_open, "cannot make a local socket; see ulimit -n");
  connect();
}

Reader::State Reader::read(Duration longest) {
  if (state_ != State::waiting) return state_;
  pollfd watched{.fd = connected_ ? socket_.get() : -1, .events = POLLIN};
  ::poll(&watched, 1, static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(longest).count()));
  if (connected_) {
    receive();
  } else {
    connect();
  }
  return state_;
}

void Reader::connect() {
  if (address_.connect(socket_.get()) != 0) {
    if (errno != EAGAIN) state_ = State::absent;  // which only says that others are in line
    return;
  }
  const auto peer = peer_of(socket_.get());
  connected_ = peer && peer->uid == ::geteuid();
  if (!connected_) state_ = State::absent;
}

void Reader::receive() {
  constexpr std::size_t piece_bytes = 64 * 1024;
  std::array<char, piece_bytes> piece;
  ssize_t count = 0;
  while ((count = ::recv(socket_.get(), piece.data(), piece.size(), 0)) > 0) {
    text_.append(piece.data(), static_cast<std::size_t>(count));
  }
  if (count == 0 || errno != EAGAIN) state_ = text_.empty() ? State::absent : State::finished;
}

}  // namespace barehca::inspect
