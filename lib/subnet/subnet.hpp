#pragma once

#include <barehca/subnet.hpp>
#include <vector>

#include "lib/base/bytes.hpp"
#include "lib/subnet/result.hpp"
#include "lib/verbs/service.hpp"

namespace barehca::subnet {

class Groups;

/// What a device's ports ask of their subnet. Reach it by DeviceObject::service(). No call waits, and one
/// throws only for a bad argument or a stopped card. A port that is not active is waited for.
class Subnet final : public verbs::Service {
 public:
  explicit Subnet(detail::DeviceObject& device);
  ~Subnet() override;

  /// Fails with host_unreachable if the subnet manager knows no path, and with timed_out if none answers.
  void find_path(u8 port, const Gid& destination, const PathOptions& options, Timeout timeout,
                 Callback<PathRecord> done);

  /// Fails with host_unreachable if nobody answers. Throws for IPv6, if the port has no address, and for an
  /// address outside its prefix.
  void resolve(u8 port, const IpAddress& address, Timeout timeout, Callback<Gid> done);

  void set_ip(u8 port, const std::optional<IpInterface>& ip);
  [[nodiscard]] std::optional<IpInterface> ip(u8 port) const;

  /// As last seen; it sends no command.
  [[nodiscard]] Gid own_gid(u8 port) const;

  Groups& groups(u8 port);

  Instant progress(Instant now) override;
  void on_event(const Event& event) override;
  void on_card_failed(const std::string& reason) override;

 private:
  struct PerPort;

  [[nodiscard]] PerPort& at(u8 port) const;
  [[nodiscard]] PerPort& running(u8 port) const;

  detail::DeviceObject& device_;
  std::vector<std::unique_ptr<PerPort>> ports_;
  bool failed_ = false;
};

/// Gives port 1 the address in BAREHCA_IP, if that is set.
void take_ip_from_environment(detail::DeviceObject& device);

}  // namespace barehca::subnet
