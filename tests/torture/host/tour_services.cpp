#include "tests/torture/host/tour_services.hpp"

#include <unistd.h>

#include "lib/inspect/reader.hpp"
#include "lib/inspect/service.hpp"
#include "lib/management/rmpp.hpp"

namespace barehca::torture {
namespace {

namespace mad = wire::mad;
using barehca_private::Message;

constexpr u16 service_port = 7471;
constexpr u64 lookup_service = 0x4242;

constexpr u8 vendor_class = 0x31;
constexpr u32 oui = 0x123456;
constexpr u32 serving_agent = 0;
constexpr u32 asking_agent = 1;
constexpr std::size_t response_bytes = 600;  // three segments

/// Tells this attempt's request from what is left of one that failed.
std::string_view new_greeting(Tour& tour) { return {&++tour.attempt, 1}; }

Connection next_request(Tour& tour) {
  while (std::optional<ConnectionEvent> event = tour.held.manager.next_event(patience)) {
    if (event->request && event->private_data.starts_with(tour.attempt)) return std::move(event->request);
  }
  fail(std::errc::timed_out, "no request came; find out why");
}

Message new_request(Tour& tour, Lid lid) {
  const heap::Exempt exempt;
  mad::Mad packet = mad::make_request(mad::Class{vendor_class}, mad::Method::get, mad::Attribute{0x10});
  store_be<u32>(&packet.bytes[management::rmpp::header_end], oui);
  packet.set(mad::header.transaction, static_cast<u8>(++tour.attempt));
  return {.agent = asking_agent,
          .peer = {.address = {.lid = lid}, .qpn = Qpn{1}},
          .bytes = {packet.bytes.begin(), packet.bytes.end()}};
}

Message response_to(Message request) {
  const heap::Exempt exempt;
  mad::header.method.write(request.bytes.data(), mad::Method::get_response);
  management::rmpp::field.active.write(request.bytes.data(), true);
  request.bytes.resize(response_bytes);
  return request;
}

inspect::Reader reader_of(const Device& device) {
  const heap::Exempt exempt;
  for (const inspect::Address& address : inspect::list_publishers()) {
    if (address.process == static_cast<u32>(::getpid()) && address.device == device.info().name)
      return inspect::Reader{address};
  }
  throw std::logic_error{"the device is not published"};
}

}  // namespace

void find_own_path(Tour& tour) {
  const Port port = tour.held.device.port(1);
  std::ignore = port.find_path(port.gid(), patience);
}

void join_group(Tour& tour) {
  tour.held.membership = tour.held.device.port(1).join(Gid{});
  tour.held.membership.wait(patience);
}

void resolve_peer(Tour& tour) {
  Port port = tour.held.device.port(1);
  port.set_ip(Bench::own_ip());
  std::ignore = port.resolve(Bench::peer_ip().address, patience);
}

void listen(Tour& tour) {
  tour.held.manager = ConnectionManager{tour.held.device};
  tour.held.listener = tour.held.manager.listen({.address = SocketAddress{.port = service_port}});
}

void connect_by_address(Tour& tour) {
  Tour::Held& held = tour.held;
  held.caller = held.pd.create_rc({.cq = held.cq, .sizes = few});
  held.callee = held.pd.create_rc({.cq = held.cq, .allow = all_rights, .sizes = few});
  held.outgoing =
      held.manager.connect(held.caller, {.address = SocketAddress{Bench::own_ip().address, service_port}},
                           {.private_data = new_greeting(tour)});
  held.incoming = next_request(tour);
  held.incoming.accept(held.callee);
  held.outgoing.wait_established(patience);
  held.incoming.wait_established(patience);
  tour.complete(held.caller, Write{.from = held.source.slice(), .to = held.target.remote()});
}

void look_service_up(Tour& tour) {
  Tour::Held& held = tour.held;
  held.directory = {};
  held.directory = held.manager.listen({.service_id = lookup_service, .transport = Transport::ud});
  held.lookup =
      held.manager.connect(held.datagrams, {.gid = held.device.port(1).gid(), .service_id = lookup_service},
                           {.private_data = new_greeting(tour)});
  held.looked_up = next_request(tour);
  held.looked_up.accept(held.datagrams);
  held.lookup.wait_established(patience);
}

void open_channel(Tour& tour) {
  barehca_private::Channel& channel = tour.channel.emplace(tour.held.device, 1);
  channel.add_agent({.management_class = vendor_class,
                     .class_version = 1,
                     .methods = 1U << value_of(mad::Method::get),
                     .oui = oui,
                     .whole_messages = true});
  channel.add_agent({.management_class = vendor_class, .whole_messages = true});
  std::ignore = barehca_private::pkeys_of(tour.held.device, 1);
  std::ignore = barehca_private::subnet_manager_file(tour.held.device, 1);
}

void exchange_messages(Tour& tour) {
  barehca_private::Channel& channel = *tour.channel;
  channel.send(new_request(tour, tour.held.device.port(1).info().lid), {.timeout = 1s});
  while (channel.wait(patience)) {
    Message message = channel.receive(SIZE_MAX).value();
    if (static_cast<char>(mad::header.transaction.read(message.bytes.data())) != tour.attempt) continue;
    if (message.agent == serving_agent) {
      if (!message.timed_out) channel.send(response_to(std::move(message)), {});
    } else if (message.timed_out) {
      fail(std::errc::timed_out, "no response came; find out why");
    } else {
      const heap::Exempt exempt;
      EXPECT_EQ(message.bytes.size(), response_bytes);
      return;
    }
  }
  const heap::Exempt exempt;
  ADD_FAILURE() << "a request got neither a response nor a timeout";
}

void be_looked_into(Tour& tour) {
  detail::DeviceObject& device = detail::object_of(tour.held.device);
  try {
    inspect::start_service(device);
  } catch (const std::bad_alloc&) {
    fail_out_of_memory("opening the device");  // which is where any but a stepped model does this
  }
  inspect::Reader reader = reader_of(tour.held.device);
  const auto has_hung_up = [&] {
    const heap::Exempt exempt;
    return reader.read({}) != inspect::Reader::State::waiting;
  };
  device.wait_until(has_hung_up, patience);
  const heap::Exempt exempt;
  tour.snapshot = reader.text();
  if (!tour.snapshot.ends_with("}\n")) fail(std::errc::io_error, "no whole snapshot came; find out why");
}

}  // namespace barehca::torture
