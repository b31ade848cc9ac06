#include "lib/ethdev/receive_layout.hpp"

#include <rte_mbuf.h>

#include <algorithm>

#include "lib/base/fail.hpp"

namespace barehca::ethdev {
namespace {

/// An mbuf of DPDK's default size is 10 bytes short of what Linux sends by default. It gives up that much
/// headroom.
u32 data_offset_in(u32 buffer_size) {
  constexpr u32 usual_frame = ethernet_header_size + 2048 - ipoib::header_size;
  if (buffer_size < RTE_MBUF_DEFAULT_BUF_SIZE) return RTE_PKTMBUF_HEADROOM;
  return std::min<u32>(RTE_PKTMBUF_HEADROOM, buffer_size - usual_frame);
}

}  // namespace

ReceiveLayout ReceiveLayout::of(rte_mempool* pool, u32 scatter, u32 largest_mtu) {
  static_assert(RTE_PKTMBUF_HEADROOM >= 64, "the space for a GRH lies in the headroom");
  if ((rte_pktmbuf_priv_flags(pool) & RTE_PKTMBUF_POOL_F_PINNED_EXT_BUF) != 0) {
    fail(std::errc::not_supported, "the mempool {} has external buffers; receive into an ordinary one",
         printable(pool->name));
  }
  const u32 buffer_size = rte_pktmbuf_data_room_size(pool);
  const u32 data_offset = data_offset_in(buffer_size);
  const u32 data_room = buffer_size - data_offset;
  const auto needed = static_cast<u32>(divide_up(ethernet_header_size + largest_mtu, data_room));
  return {.data_offset = data_offset,
          .frame_offset = u32{sizeof(rte_mbuf)} + rte_pktmbuf_priv_size(pool) + data_offset,
          .data_room = data_room,
          .segments = std::min({needed, scatter, most_segments})};
}

}  // namespace barehca::ethdev
