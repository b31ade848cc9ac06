#include "lib/model/fabric/membership.hpp"

#include <poll.h>

#include "lib/base/fail.hpp"

namespace barehca::model::fabric {
namespace {

[[noreturn]] void refuse_other_user() {
  fail(std::errc::permission_denied,
       "this model fabric belongs to another user; start `barehca run` as the user that runs the program");
}

}  // namespace

Membership::Membership(Descriptor socket) : socket_{std::move(socket)} {}

// Closing is not enough, since a forked child may have a copy of the descriptor.
Membership::~Membership() { ::shutdown(socket_.get(), SHUT_RDWR); }

Descriptor Membership::await_welcome() {
  if (!peer_if_same_user(socket_)) refuse_other_user();
  Descriptor memory;
  const std::optional<Welcome> welcome = receive_welcome(socket_, memory);
  if (!welcome) {
    fail(std::errc::timed_out, "the model fabric does not answer; check that its `barehca run` is running");
  }
  if (welcome->version != Backplane::version || welcome->port > last_port) {
    fail(std::errc::protocol_error,
         "the model fabric is of another release; use the barehca command that came with this library");
  }
  if (welcome->verdict == Verdict::other_user) refuse_other_user();
  if (welcome->verdict == Verdict::full) {
    fail(std::errc::device_or_resource_busy,
         "all {} ports of the model switch are in use; close a device, or wait for a process to end",
         last_port);
  }
  welcome_ = *welcome;
  return memory;
}

void Membership::report(std::string_view text) const {
  text = text.substr(0, longest_report);
  TEMP_FAILURE_RETRY(::send(socket_.get(), text.data(), text.size(), MSG_NOSIGNAL));
}

bool Membership::switch_is_gone() const {
  pollfd closed{.fd = socket_.get(), .events = POLLRDHUP};
  return ::poll(&closed, 1, 0) > 0;
}

}  // namespace barehca::model::fabric
