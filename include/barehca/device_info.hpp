#pragma once

#include <barehca/qp_attributes.hpp>
#include <string>

namespace barehca {

enum class Capability : std::uint32_t {
  none = 0,
  rc = 1U << 0,
  uc = 1U << 1,
  ud = 1U << 2,
  rdma_read = 1U << 3,
  atomics = 1U << 4,
  srq = 1U << 5,
  multicast = 1U << 6,
  path_migration = 1U << 7,
  cq_resize = 1U << 8,
};
template <>
inline constexpr bool is_flag_set<Capability> = true;

struct TransportLimits {
  QpSizes sizes;                    ///< The largest of each; they can all be had at once.
  std::uint32_t write_gather = 0;   ///< Local slices in an RDMA write; 0 if there is none.
  std::uint32_t read_scatter = 0;   ///< Local slices in an RDMA read; 0 if there is none.
  std::uint64_t message_bytes = 0;  ///< The largest send or RDMA.

  bool operator==(const TransportLimits&) const = default;
};

struct Limits {
  TransportLimits rc, uc, ud;
  std::uint32_t initiator_depth = 0;  ///< Reads and atomics in flight from one QP.
  std::uint32_t responder_depth = 0;  ///< Those in flight to one QP.
  std::uint32_t mtu = 0;
  std::uint32_t queue_pairs = 0;
  std::uint32_t completion_queues = 0;
  std::uint32_t cq_depth = 0;
  std::uint32_t shared_receive_queues = 0;
  std::uint32_t srq_depth = 0;
  std::uint32_t srq_scatter = 0;
  std::uint32_t protection_domains = 0;
  std::uint32_t regions = 0;
  std::uint32_t multicast_groups = 0;
  std::uint32_t multicast_members = 0;  ///< QPs in one group.
  std::uint32_t pkeys = 0;              ///< For each port.
  std::uint32_t gids = 0;               ///< For each port.

  [[nodiscard]] const TransportLimits& of(Transport transport) const noexcept {
    if (transport == Transport::rc) return rc;
    return transport == Transport::uc ? uc : ud;
  }

  bool operator==(const Limits&) const = default;
};

/// Fixed when the device is opened.
struct DeviceInfo {
  std::string name;    ///< "0000:03:00.0" or "model:sinai".
  bool model = false;  ///< Software and not silicon, as far as can be told: timings say nothing of a card.
  std::string family;
  std::string chip;
  std::uint16_t vendor_id = 0;
  std::uint16_t device_id = 0;
  std::uint32_t hardware_version = 0;
  std::string firmware;
  std::string board_id;
  Guid node_guid{};
  Guid system_image_guid{};
  std::uint8_t ports = 0;
  std::string unsupported_port;  ///< Why the card's next port is not counted. Empty if it has no other.
  std::optional<int> numa_node;
  std::uint8_t ack_delay = 0;  ///< The card's own share of a round trip: 4.096 us times 2^n.
  Capability capabilities = Capability::none;
  Limits limits;

  bool operator==(const DeviceInfo&) const = default;
};

/// What the device holds and has done so far. Reading it sends the card no command.
struct DeviceUsage {
  std::string memory_source;  ///< "EAL hugepages", "EAL ordinary pages", "hugepages" or "ordinary pages".
  std::uint64_t pinned_bytes = 0;
  std::uint64_t context_bytes = 0;        ///< The part of that which backs the card's tables.
  std::uint64_t translation_entries = 0;  ///< Written for regions and rings.
  std::uint64_t commands = 0;             ///< Firmware commands, apart from the next kind.
  std::uint64_t management_commands = 0;  ///< Those that read or set port attributes.
  /// Management packets that were malformed, that nothing asked for, or that there was no room to send.
  std::uint64_t management_packets_dropped = 0;
};

/// An InfiniBand adapter in this machine, opened or not.
struct Listing {
  std::string name;
  std::string chip;
  std::uint16_t vendor_id = 0;
  std::uint16_t device_id = 0;
  std::string kernel_driver;  ///< Empty if none is bound.
  std::optional<int> numa_node;
  std::string obstacle;  ///< Why it cannot be opened as it is, and the remedy. Empty if none is known.
};

}  // namespace barehca
