#include "lib/management/switchboard.hpp"

#include <algorithm>

#include "lib/base/fail.hpp"
#include "lib/management/addressing.hpp"
#include "lib/verbs/device_object.hpp"

namespace barehca::management {
namespace {

using mad::header;

/// Nothing tells us when a manager file is opened or closed.
constexpr Duration manager_file_period = std::chrono::milliseconds{128};

constexpr Field<mad::Header> vendor_oui{"oui", 0x24, 23, 0};

bool overlap(const Registration& a, const Registration& b) {
  return a.management_class == b.management_class && a.class_version == b.class_version &&
         (a.methods & b.methods).any() && (!rmpp::has_oui(mad::Class{a.management_class}) || a.oui == b.oui);
}

/// The least that an agent must have registered to be given `request`.
Registration needed_for(const Mad& request) {
  Registration needed{.management_class = value_of(request.get(header.management_class)),
                      .class_version = request.get(header.class_version),
                      .oui = request.get(vendor_oui)};
  needed.methods.set(value_of(request.get(header.method)));
  return needed;
}

}  // namespace

Switchboard::Client::Client(Switchboard& board, u32 id, const Registration& wanted, Owner its_owner)
    : registration{wanted},
      owner{std::move(its_owner)},
      exchanges{board.device_.loop.agent(), id, wanted.whole_messages,
                [this, &board](std::vector<u8> bytes, const Route& peer, Exchanges::Origin origin) {
                  return board.deliver(owner, std::move(bytes), peer, origin);
                }} {}

Switchboard::Switchboard(detail::DeviceObject& device) : device_{device} {
  device.loop.agent().tap([this](const Mad& packet, const Route& sender) { return offer(packet, sender); });
}

Switchboard::~Switchboard() { device_.loop.agent().tap({}); }

u32 Switchboard::add(const Registration& registration, Owner owner) {
  device_.loop.require_running();
  if (registration.whole_messages && !rmpp::headers_size(mad::Class{registration.management_class})) {
    fail(std::errc::invalid_argument, "management class {:#x} does not use RMPP",
         registration.management_class);
  }
  for (const auto& [id, other] : clients_) {
    if (other.owner.port != owner.port || !overlap(other.registration, registration)) continue;
    fail(std::errc::address_in_use, "another agent on port {} serves those methods of management class {:#x}",
         owner.port, registration.management_class);
  }
  ++last_id_;
  clients_.try_emplace(last_id_, *this, last_id_, registration, std::move(owner));
  return last_id_;
}

void Switchboard::send(u32 id, const Message& message, Waiting waiting) {
  device_.loop.require_running();
  announce_managers();  // a manager reads its own port straight after opening the file
  Client& client = clients_.at(id);
  const Route route = route_to(message.peer, device_, client.owner.port);
  client.exchanges.send(message.bytes, route, waiting, device_.loop.now());
}

std::string Switchboard::manager_file(u8 port) { return manager_files_[port].path(); }

Instant Switchboard::progress(Instant now) {
  announce_managers();
  Instant due = manager_files_.empty() ? Instant::max() : agent::next_beat(now, manager_file_period);
  for (auto& [id, client] : clients_) due = std::min(due, client.exchanges.progress(now));
  return due;
}

void Switchboard::on_card_failed(const std::string& /*reason*/) {
  for (const auto& [id, client] : clients_) client.owner.inbox->fail();
  clients_.clear();
  manager_files_.clear();
}

bool Switchboard::offer(const Mad& packet, const Route& sender) {
  Client* const client = client_for(packet, sender.port);
  if (client == nullptr) return false;
  if (!client->exchanges.receive(packet, sender, device_.loop.now())) device_.loop.agent().count_dropped();
  return true;
}

Switchboard::Client* Switchboard::client_for(const Mad& packet, u8 port) {
  if (is_reply(packet)) {
    const auto found = clients_.find(Exchanges::id_in(packet));
    return found != clients_.end() && found->second.owner.port == port ? &found->second : nullptr;
  }
  const Registration needed = needed_for(packet);
  for (auto& [id, client] : clients_) {
    if (client.owner.port == port && overlap(client.registration, needed)) return &client;
  }
  return nullptr;
}

bool Switchboard::deliver(const Owner& owner, std::vector<u8> bytes, const Route& peer,
                          Exchanges::Origin origin) {
  if (origin == Exchanges::Origin::unasked && owner.inbox->is_full()) return false;
  owner.inbox->push({.agent = owner.number,
                     .peer = peer_on(peer, device_),
                     .bytes = std::move(bytes),
                     .timed_out = origin == Exchanges::Origin::timeout});
  return true;
}

void Switchboard::announce_managers() {
  for (const auto& [port, file] : manager_files_) {
    device_.loop.agent().set_capability(port, mad::capability_is_sm, file.is_open());
  }
}

}  // namespace barehca::management
