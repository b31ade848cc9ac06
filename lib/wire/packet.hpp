// InfiniBand packets (specification volume 1, chapters 5, 7 and 9), from the LRH through the ICRC.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "lib/base/bytes.hpp"

namespace barehca::wire {

inline constexpr u32 lrh_size = 8;
inline constexpr u32 grh_size = 40;
inline constexpr u32 bth_size = 12;
inline constexpr u32 deth_size = 8;
inline constexpr u32 reth_size = 16;
inline constexpr u32 atomic_eth_size = 28;
inline constexpr u32 aeth_size = 4;
inline constexpr u32 atomic_ack_size = 8;
inline constexpr u32 immediate_size = 4;
inline constexpr u32 icrc_size = 4;
inline constexpr u32 vcrc_size = 2;
inline constexpr u32 max_payload_size = 4096;
inline constexpr u32 max_packet_size =
    lrh_size + grh_size + bth_size + reth_size + immediate_size + max_payload_size + icrc_size;

inline constexpr u8 management_lane = 15;
inline constexpr u32 multicast_qpn = 0xffffff;

using Gid = std::array<u8, 16>;

/// The top three bits of an opcode.
enum class Transport : u8 { rc = 0x00, uc = 0x20, ud = 0x60 };

/// The low five bits of an opcode.
enum class PacketKind : u8 {
  send_first,
  send_middle,
  send_last,
  send_last_immediate,
  send_only,
  send_only_immediate,
  write_first,
  write_middle,
  write_last,
  write_last_immediate,
  write_only,
  write_only_immediate,
  read_request,
  read_response_first,
  read_response_middle,
  read_response_last,
  read_response_only,
  acknowledge,
  atomic_acknowledge,
  compare_swap,
  fetch_add,
};

/// Where a kind of packet stands in its message, and which headers follow its BTH.
struct PacketTraits {
  bool first, last, response, payload, reth, atomic_eth, aeth, atomic_ack, immediate;
};
const PacketTraits& traits_of(PacketKind kind);

struct Lrh {
  u8 virtual_lane = 0;
  u8 service_level = 0;
  u16 dlid = 0;
  u16 slid = 0;
};

struct Grh {
  u8 traffic_class = 0;
  u32 flow_label = 0;
  u8 hop_limit = 0;
  Gid sgid{};
  Gid dgid{};
};

struct Bth {
  Transport transport = Transport::rc;
  PacketKind kind = PacketKind::send_only;
  bool solicited = false;
  bool migrated = false;  // MigReq
  bool ack_request = false;
  u16 pkey = 0;
  u32 destination_qpn = 0;
  u32 psn = 0;

  [[nodiscard]] u8 opcode() const { return static_cast<u8>(transport) | static_cast<u8>(kind); }
};

struct Deth {
  u32 qkey = 0;
  u32 source_qpn = 0;
};

/// The RETH, or the start of the AtomicETH, which has no length.
struct Reth {
  u64 address = 0;
  u32 key = 0;
  u32 length = 0;
};

struct AtomicOperands {
  u64 swap_or_add = 0;
  u64 compare = 0;
};

enum class AckKind : u8 { ack = 0, rnr_nak = 1, reserved = 2, nak = 3 };
enum class NakCode : u8 { sequence_error, invalid_request, remote_access, remote_operation };

struct Aeth {
  static constexpr u8 no_credit_count = 0x1f;

  AckKind kind = AckKind::ack;
  u8 value = 0;  // credits, RNR timer or NakCode
  u32 msn = 0;
};

/// Every header that a packet can have. The opcode says which of those after the BTH it does have.
/// Lengths, padding and versions are worked out when it is written, and checked when it is parsed.
struct Headers {
  Lrh lrh;
  std::optional<Grh> grh;
  Bth bth;
  Deth deth;
  Reth reth;
  AtomicOperands atomic;
  Aeth aeth;
  u64 atomic_original = 0;
  u32 immediate = 0;
};

/// Starts a packet in `buffer`, which holds max_packet_size, and returns where its payload goes.
Bytes write_headers(Bytes buffer, const Headers& headers, std::size_t payload_size);

/// Stores the ICRC of a packet whose headers and payload are in place, and returns the packet's length.
std::size_t seal(Bytes buffer);

struct Packet : Headers {
  ConstBytes grh_bytes;  // empty without a GRH
  ConstBytes payload;
};

enum class ParseError : u8 { none, truncated, bad_length, bad_version, not_transport, unknown_opcode };

/// Such as "a wrong length field".
std::string_view describe(ParseError error);

/// Decodes any bytes at all into `packet`, which then points into them. The ICRC is not checked.
[[nodiscard]] ParseError parse(ConstBytes bytes, Packet& packet);

}  // namespace barehca::wire
