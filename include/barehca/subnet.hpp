// Paths, multicast groups and IP addresses. The calls are Port's; docs/subnet.md is the manual.
#pragma once

#include <barehca/export.h>

#include <barehca/detail/handle.hpp>
#include <barehca/types.hpp>
#include <string>
#include <string_view>

namespace barehca {

namespace detail {
struct MembershipObject;
}

/// IPv4 or IPv6, though a port takes and resolves only IPv4.
struct BHCA_API IpAddress {
  std::array<std::uint8_t, 16> bytes{};  ///< In wire order. IPv4 is held as ::ffff:a.b.c.d.

  /// 10.0.0.1 is 0x0a000001.
  static IpAddress from_v4(std::uint32_t number) noexcept;
  [[nodiscard]] std::optional<std::uint32_t> v4() const noexcept;

  /// 0.0.0.0 or ::.
  [[nodiscard]] bool is_any() const noexcept;

  /// Ignores letter case and surrounding white space. Throws an Error that names what is wrong.
  static IpAddress parse(std::string_view text);
  [[nodiscard]] std::string text() const;

  bool operator==(const IpAddress&) const = default;
};

/// A port's own address, as in "10.0.0.1/24".
struct BHCA_API IpInterface {
  IpAddress address;
  std::uint8_t prefix_length = 0;

  /// Throws unless it is one that a port can have.
  static IpInterface parse(std::string_view text);
  [[nodiscard]] std::string text() const;

  bool operator==(const IpInterface&) const = default;
};

struct PathOptions {
  std::uint16_t pkey_index = 0;
  std::uint64_t service_id = 0;  ///< A subnet manager may choose the service level by it.
};

/// The way from a local port to another, and back.
struct BHCA_API PathRecord {
  Gid source{};
  Gid destination{};
  Lid source_lid{};
  Lid destination_lid{};
  std::uint8_t source_path_bits = 0;  ///< The part of source_lid that the port's LMC leaves free.
  std::uint16_t pkey = 0xffff;
  std::uint8_t service_level = 0;
  std::uint32_t mtu = 0;             ///< Bytes.
  std::uint32_t rate_mbps = 0;       ///< 0 if it is not known.
  std::uint8_t packet_lifetime = 0;  ///< One way: 4.096 us times 2^n.
  std::uint8_t hop_limit = 0;        ///< Above 1 if the path leaves the subnet.
  std::uint8_t traffic_class = 0;
  std::uint32_t flow_label = 0;

  /// For QpChange::path and create_address().
  [[nodiscard]] Address address() const noexcept;

  bool operator==(const PathRecord&) const = default;
};

struct JoinOptions {
  bool send_only = false;
  std::uint16_t pkey_index = 0;

  /// If there is no such group, make one like the partition's IP broadcast group.
  bool create = true;
  std::optional<std::uint32_t> qkey;  ///< For a group so made, in place of the broadcast group's.
};

/// A multicast group, as the subnet manager describes it.
struct BHCA_API Group {
  Gid gid{};
  Lid lid{};
  std::uint32_t qkey = 0;
  std::uint16_t pkey = 0xffff;
  std::uint8_t service_level = 0;
  std::uint32_t mtu = 0;        ///< Bytes.
  std::uint32_t rate_mbps = 0;  ///< 0 if it is not known.
  std::uint8_t packet_lifetime = 0;
  std::uint8_t hop_limit = 0;
  std::uint8_t traffic_class = 0;
  std::uint32_t flow_label = 0;

  /// For create_address(). Send to multicast_qpn, with `qkey`.
  [[nodiscard]] Address address() const noexcept;

  bool operator==(const Group&) const = default;
};

/// Keeps a port in a group, and joins again whenever the link or the subnet manager comes back, which may
/// change the group's LID. The port leaves when its last Membership is destroyed. Safe from any thread.
class BHCA_API Membership : public detail::Handle<detail::MembershipObject> {
 public:
  /// Nothing while the port is not in the group. Throws while the subnet manager refuses it, though the
  /// library goes on asking. It never blocks, and it clears descriptor().
  std::optional<Group> poll();

  /// Polls until the port is in the group. Throws at the timeout.
  Group wait(Timeout timeout);

  /// For epoll: readable when poll() has something new to say. It belongs to the membership.
  [[nodiscard]] int descriptor() const;

 private:
  friend class Port;
};

}  // namespace barehca
