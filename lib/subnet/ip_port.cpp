#include "lib/subnet/ip_port.hpp"

#include "lib/ipoib/groups.hpp"
#include "lib/subnet/addresses.hpp"
#include "lib/verbs/device_object.hpp"

namespace barehca::subnet {
namespace {

using ipoib::Arp;

constexpr Duration shortest_pause = std::chrono::milliseconds{32};
constexpr Duration longest_pause = std::chrono::milliseconds{512};

}  // namespace

void IpPort::set(const std::optional<IpInterface>& ip) {
  if (ip == ip_) return;
  if (ip) {
    check_interface(*ip);
    if (!channel_) channel_.emplace(port_);
  } else {
    channel_.reset();
    broadcast_.reset();
  }
  ip_ = ip;
  announced_ = false;
  obstacle_.reset();
  neighbours_.clear();
}

void IpPort::resolve(const IpAddress& address, Timeout timeout, Callback<Gid> done) {
  const u32 number = require_v4(address);
  if (!ip_) {
    throw port_.error(std::errc::address_not_available,
                      "cannot resolve {} without an IP address of its own; call set_ip(), or set BAREHCA_IP "
                      "as barehca run --ip does",
                      address.text());
  }
  if (!is_neighbour(*ip_, number)) {
    throw port_.error(std::errc::network_unreachable,
                      "{} is not a host within the prefix of {}, and nothing is routed; check both addresses",
                      address.text(), ip_->text());
  }
  asking_.try_emplace(number);
  waiters_.add(number, port_.deadline_after(timeout), std::move(done));
}

void IpPort::fail_all(const Error& error) {
  channel_.reset();
  obstacle_.reset();
  waiters_.fail_all(error);
}

Instant IpPort::progress(Instant now) {
  const bool is_drained = !channel_ || serve(now);
  const Instant next_request = channel_ ? ask(now) : Instant::max();
  waiters_.expire(now, [this](u32 address) { return explain_timeout(address); });
  std::erase_if(asking_, [this](const auto& entry) { return !waiters_.contains(entry.first); });
  if (!is_drained) return now;
  return std::min({next_request, waiters_.next_deadline(), obstacle_ ? retry_at_ : Instant::max()});
}

/// False if more may have arrived.
bool IpPort::serve(Instant now) {
  if (!obstacle_ || now >= retry_at_) follow_broadcast_group(now);
  if (!channel_->group()) {
    announced_ = false;
    neighbours_.clear();
  } else if (!announced_) {
    broadcast_request(own_address());  // which corrects those that knew the address at another port or QP
    announced_ = true;
  }
  return channel_->receive([&](const Arp& packet, const Address& back) { take(packet, back, now); });
}

/// The port or the card may have no room for another group. That can last, so it must not hold up the rest.
void IpPort::follow_broadcast_group(Instant now) try {
  const u16 pkey = port_.pkey(0);
  const Gid gid = ipoib::broadcast_group(pkey);
  if (broadcast_ && broadcast_->group().gid() != gid) broadcast_.reset();
  if (!broadcast_ && !sa::same_partition(pkey, 0)) {
    broadcast_.emplace(groups_.find_or_add(gid, {.create = false}), false);
  }
  channel_->use(broadcast_ ? broadcast_->standing().group : std::nullopt);
  obstacle_.reset();
} catch (const Error& error) {
  channel_->use(std::nullopt);
  if (!obstacle_) {
    port_.device().log(LogLevel::warning, "port {} cannot answer ARP yet: {}", port_.number(), error.what());
  }
  obstacle_ = error;
  retry_at_ = now + longest_pause;
}

/// As RFC 826 has it, a stranger is remembered only if its packet is for us.
void IpPort::take(const Arp& packet, const Address& back, Instant now) {
  if (packet.sender_ip == own_address()) return;  // our own broadcast, or a card that shares the address
  const bool is_for_us = packet.target_ip == own_address();
  const bool is_of_interest =
      is_for_us || asking_.contains(packet.sender_ip) || neighbours_.find(packet.sender_ip, now);
  if (is_of_interest && is_neighbour(*ip_, packet.sender_ip)) {
    neighbours_.learn(packet.sender_ip, packet.sender.gid, now);
  }
  if (is_for_us && packet.operation == Arp::Operation::request) {
    channel_->send(
        {Arp::Operation::reply, channel_->address(), own_address(), packet.sender, packet.sender_ip}, back,
        packet.sender.qpn);
  }
}

Instant IpPort::ask(Instant now) {
  Instant due = Instant::max();
  for (auto& [address, asking] : asking_) {
    const bool is_own = address == own_address() && port_.is_active();
    if (const std::optional<Gid> gid = is_own ? port_.gid() : neighbours_.find(address, now)) {
      waiters_.finish(address, *gid);
      if (waiters_.contains(address)) due = now;
    } else if (channel_->group()) {
      if (now >= asking.next) {
        broadcast_request(address);
        asking.pause = std::clamp(2 * asking.pause, shortest_pause, longest_pause);
        asking.next = now + asking.pause;
      }
      due = std::min(due, asking.next);
    }
  }
  return due;
}

void IpPort::broadcast_request(u32 address) {
  channel_->send({.sender = channel_->address(), .sender_ip = own_address(), .target_ip = address},
                 channel_->group()->address(), multicast_qpn);
}

Error IpPort::explain_timeout(u32 address) const {
  const std::string text = IpAddress::from_v4(address).text();
  if (obstacle_) return *obstacle_;
  if (broadcast_ && broadcast_->standing().refusal) return *broadcast_->standing().refusal;
  if (broadcast_ && !broadcast_->standing().group) return port_.silence("resolve " + text);
  return port_.error(
      std::errc::host_unreachable,
      "nobody answers ARP for {}; check that the peer's IP over InfiniBand interface is up and "
      "has that address",
      text);
}

}  // namespace barehca::subnet
