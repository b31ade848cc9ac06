#pragma once

#include <barehca/export.h>

#include <barehca/detail/handle.hpp>
#include <barehca/subnet.hpp>

namespace barehca {

/// The values are InfiniBand's own.
enum class PortState : std::uint8_t { down = 1, init = 2, armed = 3, active = 4 };

BHCA_API const char* describe(PortState state) noexcept;

struct PortInfo {
  PortState state = PortState::down;
  std::uint8_t physical_state = 0;  ///< InfiniBand's code: 2 polling, 3 disabled, 5 link up.
  Guid guid{};
  Lid lid{};
  std::uint8_t lmc = 0;
  Lid sm_lid{};
  std::uint8_t sm_service_level = 0;
  std::uint32_t mtu = 0;  ///< Bytes, as agreed with the neighbour.
  std::uint32_t max_mtu = 0;
  std::uint32_t lanes = 0;
  std::uint32_t rate_mbps = 0;  ///< The signalling rate of all lanes together.
  std::uint32_t data_vls = 0;
  std::uint32_t capability_mask = 0;
  std::uint8_t subnet_timeout = 0;
  std::uint32_t pkey_violations = 0;
  std::uint32_t qkey_violations = 0;
};

/// The card's own counters. They stop at their maximum, which for the data counts is 16 GiB.
struct PortCounters {
  std::uint64_t sent_packets = 0;
  std::uint64_t sent_bytes = 0;
  std::uint64_t received_packets = 0;
  std::uint64_t received_bytes = 0;
  std::uint64_t send_discards = 0;
  std::uint64_t receive_errors = 0;
  std::uint64_t symbol_errors = 0;
  std::uint64_t link_recoveries = 0;
  std::uint64_t link_downs = 0;
  std::uint64_t management_drops = 0;
};

/// One of a card's ports. info(), gid(), pkey() and counters() each ask the card. Safe from any thread.
class BHCA_API Port : public detail::Handle<detail::DeviceObject> {
 public:
  [[nodiscard]] std::uint8_t number() const noexcept { return number_; }
  [[nodiscard]] PortInfo info() const;
  [[nodiscard]] Gid gid(std::uint32_t index = 0) const;
  [[nodiscard]] std::uint16_t pkey(std::uint32_t index = 0) const;
  [[nodiscard]] PortCounters counters() const;
  void clear_counters();

  /// At the timeout, the Error says whether a cable or a subnet manager is missing.
  void wait_active(Timeout timeout) const;

  /// Asks the subnet manager for the way to the port with that GID, which may be this one.
  [[nodiscard]] PathRecord find_path(const Gid& destination, Timeout timeout,
                                     const PathOptions& options = {}) const;

  /// Begins to join a multicast group, and returns at once. With a GID of zeros, the subnet manager makes a
  /// new group. To receive, also attach a queue pair.
  [[nodiscard]] Membership join(const Gid& group, const JoinOptions& options = {});

  /// From now on the port answers ARP for this IPv4 address, and for no earlier one. Port 1 starts with the
  /// one that BAREHCA_IP in the environment gives.
  void set_ip(const std::optional<IpInterface>& ip);
  [[nodiscard]] std::optional<IpInterface> ip() const;

  /// Asks by ARP which port has that address. It must lie within this port's own prefix.
  [[nodiscard]] Gid resolve(const IpAddress& address, Timeout timeout) const;

 private:
  friend detail::Internals;
  std::uint8_t number_ = 0;
};

}  // namespace barehca
