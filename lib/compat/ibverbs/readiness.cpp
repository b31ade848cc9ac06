#include "lib/compat/ibverbs/readiness.hpp"

#include <sys/socket.h>

#include <array>

#include "lib/compat/ibverbs/boundary.hpp"

namespace barehca::ibverbs {

Readiness::Readiness() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) refuse(errno);
  reader_ = Descriptor{ends[0]};
  writer_ = Descriptor{ends[1]};
}

bool Readiness::wait() const {
  char byte = 0;
  return recv(reader_.get(), &byte, 1, MSG_PEEK) == 1;
}

void Readiness::set(bool ready) {
  if (std::exchange(ready_, ready) == ready) return;
  char byte = 0;
  if (ready) {
    send(writer_.get(), &byte, 1, MSG_DONTWAIT | MSG_NOSIGNAL);
  } else {
    recv(reader_.get(), &byte, 1, MSG_DONTWAIT);
  }
}

}  // namespace barehca::ibverbs
