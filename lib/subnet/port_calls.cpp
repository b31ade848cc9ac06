// Port's calls that wait for the subnet.
#include "lib/base/out_of_memory.hpp"
#include "lib/subnet/subnet.hpp"
#include "lib/verbs/device_object.hpp"

namespace barehca {
namespace {

using detail::object_of;
using subnet::Subnet;

/// `start` gets the service and a callback. The service keeps the time, so this need not.
template <class T, class Start>
T wait_for(detail::DeviceObject& device, const Start& start) {
  struct Shared {
    verbs::Signal signal;
    std::optional<subnet::Result<T>> result;
    std::atomic<bool> done = false;
  };
  const auto shared = std::make_shared<Shared>();
  start(*device.service<Subnet>(), [shared](const subnet::Result<T>& result) {
    shared->result = result;
    shared->done = true;
    shared->signal.raise();
  });
  const auto done = [&] {
    if (!shared->done) device.loop.require_running();
    return shared->done.load();
  };
  device.wait_until(done, Timeout::max(), &shared->signal);
  if (const Error* error = std::get_if<Error>(&*shared->result)) throw *error;
  return std::get<T>(*shared->result);
}

}  // namespace

PathRecord Port::find_path(const Gid& destination, Timeout timeout, const PathOptions& options) const try {
  return wait_for<PathRecord>(object_of(*this), [&](Subnet& service, subnet::Callback<PathRecord> done) {
    service.find_path(number_, destination, options, timeout, std::move(done));
  });
} catch (const std::bad_alloc&) {
  fail_out_of_memory("finding a path");
}

Gid Port::resolve(const IpAddress& address, Timeout timeout) const try {
  return wait_for<Gid>(object_of(*this), [&](Subnet& service, subnet::Callback<Gid> done) {
    service.resolve(number_, address, timeout, std::move(done));
  });
} catch (const std::bad_alloc&) {
  fail_out_of_memory("resolving an IP address");
}

void Port::set_ip(const std::optional<IpInterface>& ip) try {
  object_of(*this).service<Subnet>()->set_ip(number_, ip);
} catch (const std::bad_alloc&) {
  fail_out_of_memory("setting an IP address");
}

std::optional<IpInterface> Port::ip() const try {
  return object_of(*this).service<Subnet>()->ip(number_);
} catch (const std::bad_alloc&) {
  fail_out_of_memory("reading an IP address");
}

}  // namespace barehca
