#pragma once

#include "lib/subnet/arp_channel.hpp"
#include "lib/subnet/groups.hpp"
#include "lib/subnet/neighbours.hpp"
#include "lib/subnet/waiters.hpp"

namespace barehca::subnet {

/// A port's IPv4 address: it answers ARP for it, and asks for others. Its partition is that of P_Key index 0.
class IpPort : Immovable {
 public:
  IpPort(const LocalPort& port, Groups& groups) : port_{port}, groups_{groups} {}

  void set(const std::optional<IpInterface>& ip);
  [[nodiscard]] const std::optional<IpInterface>& get() const { return ip_; }

  void resolve(const IpAddress& address, Timeout timeout, Callback<Gid> done);

  /// The card has stopped.
  void fail_all(const Error& error);

  Instant progress(Instant now);

 private:
  struct Asking {
    Instant next{};
    Duration pause{};
  };

  [[nodiscard]] u32 own_address() const { return *ip_->address.v4(); }
  bool serve(Instant now);
  void follow_broadcast_group(Instant now);
  void take(const ipoib::Arp& packet, const Address& back, Instant now);
  Instant ask(Instant now);
  void broadcast_request(u32 address);
  [[nodiscard]] Error explain_timeout(u32 address) const;

  const LocalPort& port_;
  Groups& groups_;
  std::optional<IpInterface> ip_;
  std::optional<ArpChannel> channel_;
  std::optional<Member> broadcast_;
  std::optional<Error> obstacle_;  // to using that group
  Instant retry_at_{};
  bool announced_ = false;
  Neighbours neighbours_;
  Waiters<u32, Gid> waiters_;
  std::map<u32, Asking> asking_;
};

}  // namespace barehca::subnet
