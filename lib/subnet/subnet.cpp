#include "lib/subnet/subnet.hpp"

#include <cstdlib>

#include "lib/base/text.hpp"
#include "lib/subnet/ip_port.hpp"
#include "lib/subnet/paths.hpp"
#include "lib/verbs/checks.hpp"
#include "lib/verbs/device_object.hpp"

namespace barehca::subnet {

struct Subnet::PerPort {
  PerPort(detail::DeviceObject& device, u8 number) : port{device, number} {}

  const LocalPort port;
  SaClient client{port};
  Paths paths{port, client};
  Groups groups{port, client};
  IpPort ip{port, groups};
};

Subnet::Subnet(detail::DeviceObject& device) : device_{device} {
  for (u8 port = 1; port <= device.info.ports; ++port)
    ports_.push_back(std::make_unique<PerPort>(device, port));
}

Subnet::~Subnet() = default;

void Subnet::find_path(u8 port, const Gid& destination, const PathOptions& options, Timeout timeout,
                       Callback<PathRecord> done) {
  running(port).paths.find(destination, options, timeout, std::move(done));
}

void Subnet::resolve(u8 port, const IpAddress& address, Timeout timeout, Callback<Gid> done) {
  running(port).ip.resolve(address, timeout, std::move(done));
}

void Subnet::set_ip(u8 port, const std::optional<IpInterface>& ip) { running(port).ip.set(ip); }

std::optional<IpInterface> Subnet::ip(u8 port) const { return at(port).ip.get(); }

Gid Subnet::own_gid(u8 port) const { return at(port).port.gid(); }

Groups& Subnet::groups(u8 port) { return running(port).groups; }

/// Each part comes before those that it gives work to.
Instant Subnet::progress(Instant now) {
  Instant due = Instant::max();
  if (failed_) return due;
  for (const auto& port : ports_) {
    due = std::min({due, port->ip.progress(now), port->groups.progress(now), port->paths.progress(now),
                    port->client.progress(now)});
  }
  return due;
}

void Subnet::on_event(const Event& event) {
  if (failed_) return;
  switch (event.kind) {
    case EventKind::port_down:
      at(static_cast<u8>(event.number)).groups.lose();
      break;
    case EventKind::port_active:
    case EventKind::port_lid_changed:
    case EventKind::port_pkeys_changed:
    case EventKind::port_gids_changed:
    case EventKind::port_sm_changed:
    case EventKind::port_reregister:
      at(static_cast<u8>(event.number)).groups.join_again();
      at(static_cast<u8>(event.number)).client.restart();
      break;
    default:
      break;
  }
}

void Subnet::on_card_failed(const std::string& reason) {
  failed_ = true;
  const Error error{std::errc::io_error, reason};
  for (const auto& port : ports_) {
    port->ip.fail_all(error);
    port->groups.lose(error);
    port->paths.fail_all(error);
  }
}

Subnet::PerPort& Subnet::at(u8 port) const {
  verbs::check_port(device_.info, "port", port);
  return *ports_[port - 1U];
}

/// For giving it work, which a younger service does after this one's turn in a step.
Subnet::PerPort& Subnet::running(u8 port) const {
  device_.loop.require_running();
  device_.loop.wake();
  return at(port);
}

/// A program that has been given privileges does not take it from its caller.
void take_ip_from_environment(detail::DeviceObject& device) {
  const char* const text = ::secure_getenv("BAREHCA_IP");
  if (text == nullptr || trimmed(text).empty()) return;
  IpInterface ip;
  try {
    ip = IpInterface::parse(text);
  } catch (const Error& error) {
    fail(static_cast<std::errc>(error.code().value()), "BAREHCA_IP: {}", error.what());
  }
  device.service<Subnet>()->set_ip(1, ip);
}

}  // namespace barehca::subnet
