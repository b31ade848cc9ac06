#include "lib/cm/checks.hpp"

#include <algorithm>

#include "lib/base/fail.hpp"
#include "lib/cm/ip_service.hpp"
#include "lib/cm/messages.hpp"
#include "lib/verbs/checks.hpp"
#include "lib/verbs/qp_rules.hpp"

namespace barehca::cm {
namespace {

using namespace std::chrono_literals;

void check_room(std::string_view private_data, u32 room, const char* message) {
  if (private_data.size() <= room) return;
  fail(std::errc::invalid_argument,
       "private_data has {} bytes, but {} holds {}; send the rest once connected", private_data.size(),
       message, room);
}

void check_service(bool has_address, bool has_service_id) {
  if (has_address != has_service_id) return;
  fail(
      std::errc::invalid_argument, "{}; give one of them",
      has_address ? "address and service_id both name the service" : "neither address nor service_id is set");
}

void check_port_space(PortSpace space) {
  constexpr std::array known{PortSpace::usual, PortSpace::ipoib, PortSpace::tcp, PortSpace::udp,
                             PortSpace::ib};
  if (std::ranges::find(known, space) != known.end()) return;
  fail(std::errc::invalid_argument, "port_space is {:#x}; choose usual, tcp, udp, ib or ipoib",
       value_of(space));
}

void check_number(const QpDescription& qp) {
  constexpr u32 first_ordinary_qpn = 2;
  verbs::check_range("the queue pair's number", value_of(qp.number), first_ordinary_qpn,
                     verbs::max_24_bits - 1);
}

void check_terms(const DeviceInfo& device, const ConnectionOptions& options) {
  verbs::check_at_most("responder_resources", options.responder_resources.value_or(0),
                       device.limits.responder_depth);
  verbs::check_values(device, {.initiator_depth = options.initiator_depth,
                               .min_rnr_timer = options.min_rnr_timer,
                               .ack_timeout = options.ack_timeout,
                               .retry_count = options.retry_count,
                               .rnr_retry_count = options.rnr_retry_count});
}

void check_patience(const ConnectionOptions& options) {
  constexpr u32 most_retries = 15;
  verbs::check_at_most("message_retries", options.message_retries, most_retries);
  if (options.message_timeout < 1ms || options.message_timeout > 1min) {
    fail(std::errc::invalid_argument, "message_timeout is {} ns, but must be from 1 ms to 1 minute",
         options.message_timeout.count());
  }
}

void check_path(const DeviceInfo& device, const PathRecord& path) {
  if (!is_unicast(path.source_lid) || !is_unicast(path.destination_lid)) {
    fail(std::errc::invalid_argument,
         "the path goes from LID {:#x} to {:#x}, which are not both ports'; use find_path()",
         value_of(path.source_lid), value_of(path.destination_lid));
  }
  verbs::check_mtu("path.mtu", path.mtu, device.limits.mtu);
  Address address = path.address();
  address.global = GlobalRoute{.flow_label = path.flow_label};  // the request carries it in any case
  verbs::check_address(device, "path", address);
}

void check_target(const DeviceInfo& device, const Target& target) {
  check_service(target.address.has_value(), target.service_id.has_value());
  check_port_space(target.port_space);
  if (target.path) check_path(device, *target.path);
  if (!target.address) {
    if (target.source) {
      fail(std::errc::invalid_argument, "a request by service_id carries no IP address; leave source out");
    }
    if (target.gid || target.path) return;
    fail(std::errc::invalid_argument,
         "a service_id does not say where the peer is; give its gid or a path too");
  }
  if (target.address->port == 0) {
    fail(std::errc::invalid_argument, "nobody listens on port 0; give the port of the peer's listener");
  }
  if (target.address->ip.is_any() && !target.gid && !target.path) {
    fail(std::errc::invalid_argument, "{} names no host; give the peer's IP address, as in 10.0.0.2:{}",
         target.address->text(), target.address->port);
  }
  if (target.source && !target.source->ip.is_any() &&
      target.source->ip.v4().has_value() != target.address->ip.v4().has_value()) {
    fail(std::errc::invalid_argument, "source {} and address {} are of different IP versions; use one",
         target.source->text(), target.address->text());
  }
}

}  // namespace

void check_listen(const ListenOptions& options) {
  check_service(options.address.has_value(), options.service_id.has_value());
  check_port_space(options.port_space);
  verbs::name_of(options.transport);
  verbs::check_range("backlog", options.backlog, 1, longest_backlog);
}

void check_connect(const DeviceInfo& device, const QpDescription& qp, const Target& target,
                   const ConnectionOptions& options) {
  verbs::name_of(qp.transport);
  if (qp.transport != Transport::ud) check_number(qp);  // a lookup names no queue pair
  verbs::check_values(device, {.port = qp.port, .pkey_index = qp.pkey_index});
  check_target(device, target);
  check_terms(device, options);
  check_patience(options);
  const u32 room = qp.transport == Transport::ud ? Lookup::room : Request::room;
  if (target.address)
    return check_room(options.private_data, room - IpHeader::size, "a request by IP address");
  check_room(options.private_data, room, "a request");
}

void check_accept(const DeviceInfo& device, Transport requested, const QpDescription& qp,
                  const ConnectionOptions& options) {
  check_number(qp);
  if (qp.transport != requested) {
    fail(std::errc::invalid_argument, "the request is for {}, but the queue pair is {}; accept with another",
         verbs::name_of(requested), verbs::name_of(qp.transport));
  }
  check_terms(device, options);
  check_room(options.private_data, requested == Transport::ud ? LookupReply::room : Reply::room, "a reply");
}

void check_reject(Transport transport, std::string_view private_data) {
  check_room(private_data, transport == Transport::ud ? LookupReply::room : Rejection::room, "a rejection");
}

}  // namespace barehca::cm
