// The parts of a WQE for QP0 or QP1 that InfiniHost and ConnectX lay out alike.
#pragma once

#include "drivers/common/rings/send_ring.hpp"
#include "lib/provider/objects.hpp"

namespace barehca::common {

/// The control segment repeats some of what the packet's own headers say.
struct RawControl {
  static constexpr u32 size = 16;
  Field<RawControl, bool> vl15{"vl15", 0x08, 17, 17};
  Field<RawControl, bool> keep_source_lid{"keep_source_lid", 0x08, 16, 16};
  Field<RawControl> service_level{"service_level", 0x08, 11, 8};
  Field<RawControl, Lid> lid{"lid", 0x0c, 31, 16};
};
inline constexpr RawControl raw_control;

inline void put_raw_control(u8* wqe, const provider::RawPacket& packet, bool on_vl15,
                            u64 signalled) noexcept {
  constexpr Lid permissive_lid{0xffff};
  const u64 flags = signalled | raw_control.vl15.place(on_vl15) |
                    raw_control.service_level.place(packet.service_level) |
                    raw_control.keep_source_lid.place(packet.destination == permissive_lid);
  store_be<u64>(wqe + flag_word_offset, flags << 32 | raw_control.lid.place(packet.destination));
}

/// The card puts the ICRC where it finds this much inline data.
inline void put_checksum_space(u8* to) noexcept {
  constexpr u32 icrc_bytes = 4;
  store<u32>(to + inline_header_bytes, 0);
  barrier<Order::body_before_link>();
  put_inline_header(to, icrc_bytes);
}

}  // namespace barehca::common
