// The connection manager's packets (InfiniBand specification volume 1, sections 12.6 and 12.11).
// Offsets count from the start of the MAD, so they are 24 more than those of the specification's tables.
#pragma once

#include "lib/wire/mad.hpp"

namespace barehca::cm::layout {

template <class T = u32>
using At = Field<wire::mad::Header, T>;

inline constexpr u8 class_version = 2;

enum class Kind : u16 {
  request = 0x10,
  receipt = 0x11,
  rejection = 0x12,
  reply = 0x13,
  ready = 0x14,
  disconnect_request = 0x15,
  disconnect_reply = 0x16,
  lookup = 0x17,
  lookup_reply = 0x18,
};

/// Every packet starts with the first, and all but requests and lookups go on with the second.
inline constexpr At<> sender_id{"sender_id", 0x18, 31, 0};
inline constexpr At<> receiver_id{"receiver_id", 0x1c, 31, 0};

/// In these, "own" is the sender's.
namespace request {
inline constexpr At<u64> service_id{"service_id", 0x20, 63, 0};
inline constexpr At<Guid> node{"node", 0x28, 63, 0};
inline constexpr At<Qpn> qpn{"qpn", 0x38, 31, 8};
inline constexpr At<> responder_resources{"responder_resources", 0x38, 7, 0};
inline constexpr At<> initiator_depth{"initiator_depth", 0x3c, 7, 0};
inline constexpr At<u8> other_timeout{"other_timeout", 0x40, 7, 3};
inline constexpr At<u8> transport{"transport", 0x40, 2, 1};
inline constexpr At<bool> flow_control{"flow_control", 0x40, 0, 0};
inline constexpr At<> psn{"psn", 0x44, 31, 8};
inline constexpr At<u8> own_timeout{"own_timeout", 0x44, 7, 3};
inline constexpr At<u8> retry_count{"retry_count", 0x44, 2, 0};
inline constexpr At<u16> pkey{"pkey", 0x48, 31, 16};
inline constexpr At<u8> mtu{"mtu", 0x48, 15, 12};
inline constexpr At<u8> rnr_retry_count{"rnr_retry_count", 0x48, 10, 8};
inline constexpr At<u8> message_retries{"message_retries", 0x48, 7, 4};
inline constexpr At<bool> srq{"srq", 0x48, 3, 3};
inline constexpr At<Lid> own_lid{"own_lid", 0x4c, 31, 16};
inline constexpr At<Lid> other_lid{"other_lid", 0x4c, 15, 0};
inline constexpr u32 own_gid = 0x50;
inline constexpr u32 other_gid = 0x60;
inline constexpr At<> flow_label{"flow_label", 0x70, 31, 12};
inline constexpr At<u8> rate{"rate", 0x70, 5, 0};
inline constexpr At<u8> traffic_class{"traffic_class", 0x74, 31, 24};
inline constexpr At<u8> hop_limit{"hop_limit", 0x74, 23, 16};
inline constexpr At<u8> service_level{"service_level", 0x74, 15, 12};
inline constexpr At<bool> subnet_local{"subnet_local", 0x74, 11, 11};
inline constexpr At<u8> ack_timeout{"ack_timeout", 0x74, 7, 3};

inline constexpr u8 transport_rc = 0;
inline constexpr u8 transport_uc = 1;
}  // namespace request

namespace reply {
inline constexpr At<Qpn> qpn{"qpn", 0x24, 31, 8};
inline constexpr At<> psn{"psn", 0x2c, 31, 8};
inline constexpr At<> responder_resources{"responder_resources", 0x30, 31, 24};
inline constexpr At<> initiator_depth{"initiator_depth", 0x30, 23, 16};
inline constexpr At<u8> ack_delay{"ack_delay", 0x30, 15, 11};
inline constexpr At<u8> failover{"failover", 0x30, 10, 9};
inline constexpr At<bool> flow_control{"flow_control", 0x30, 8, 8};
inline constexpr At<u8> rnr_retry_count{"rnr_retry_count", 0x30, 7, 5};
inline constexpr At<bool> srq{"srq", 0x30, 4, 4};
inline constexpr At<Guid> node{"node", 0x34, 63, 0};

inline constexpr u8 failover_unsupported = 1;
}  // namespace reply

namespace receipt {
inline constexpr At<u8> subject{"subject", 0x20, 31, 30};
inline constexpr At<u8> service_timeout{"service_timeout", 0x20, 23, 19};
}  // namespace receipt

namespace rejection {
inline constexpr At<u8> subject{"subject", 0x20, 31, 30};
inline constexpr At<> detail_length{"detail_length", 0x20, 23, 17};
inline constexpr At<u16> reason{"reason", 0x20, 15, 0};
inline constexpr At<Guid> node{"node", 0x24, 63, 0};  // the detail of a timeout
}  // namespace rejection

namespace disconnect_request {
inline constexpr At<Qpn> other_qpn{"other_qpn", 0x20, 31, 8};
}

namespace lookup {
inline constexpr At<u16> pkey{"pkey", 0x1c, 31, 16};
inline constexpr At<u64> service_id{"service_id", 0x20, 63, 0};
}  // namespace lookup

namespace lookup_reply {
inline constexpr At<u8> status{"status", 0x1c, 31, 24};
inline constexpr At<> detail_length{"detail_length", 0x1c, 23, 16};
inline constexpr At<Qpn> qpn{"qpn", 0x20, 31, 8};
inline constexpr At<u64> service_id{"service_id", 0x24, 63, 0};
inline constexpr At<> qkey{"qkey", 0x2c, 31, 0};
}  // namespace lookup_reply

inline constexpr u32 longest_detail = 72;

}  // namespace barehca::cm::layout
