// A port's attributes, GIDs and P_Keys.
#include <algorithm>

#include "lib/compat/ibverbs/address.hpp"
#include "lib/compat/ibverbs/card.hpp"
#include "lib/compat/ibverbs/operations.hpp"

namespace barehca::ibverbs {
namespace {

// The codes in these three are those of InfiniBand's PortInfo.
std::uint8_t width_code(std::uint32_t lanes) {
  constexpr std::array<std::uint32_t, 4> widths{1, 4, 8, 12};
  const auto* found = std::ranges::find(widths, lanes);
  return found == widths.end() ? 0 : static_cast<std::uint8_t>(1U << (found - widths.begin()));
}

std::uint8_t speed_code(const PortInfo& port) {
  constexpr std::uint32_t sdr_mbps = 2500;
  constexpr std::uint32_t fdr_mbps = 14000;
  constexpr std::uint8_t fdr = 16;
  const std::uint32_t lane_mbps = port.rate_mbps / std::max(port.lanes, 1U);
  return lane_mbps >= fdr_mbps ? fdr : static_cast<std::uint8_t>(lane_mbps / sdr_mbps);
}

std::uint8_t vl_code(std::uint32_t data_vls) {
  return static_cast<std::uint8_t>(std::bit_width(std::bit_ceil(data_vls)));
}

ibv_port_attr attributes_of(const PortInfo& port, const Limits& limits) {
  return {
      .state = static_cast<ibv_port_state>(port.state),
      .max_mtu = mtu_code(port.max_mtu),
      .active_mtu = mtu_code(port.mtu),
      .gid_tbl_len = static_cast<int>(limits.gids),
      .port_cap_flags = port.capability_mask,
      .max_msg_sz = static_cast<std::uint32_t>(limits.rc.message_bytes),
      .bad_pkey_cntr = port.pkey_violations,
      .qkey_viol_cntr = port.qkey_violations,
      .pkey_tbl_len = static_cast<std::uint16_t>(limits.pkeys),
      .lid = value_of(port.lid),
      .sm_lid = value_of(port.sm_lid),
      .lmc = port.lmc,
      .max_vl_num = vl_code(port.data_vls),
      .sm_sl = port.sm_service_level,
      .subnet_timeout = port.subnet_timeout,
      .active_width = width_code(port.lanes),
      .active_speed = speed_code(port),
      .phys_state = port.physical_state,
      .link_layer = IBV_LINK_LAYER_INFINIBAND,
  };
}

int with_port(ibv_context* context, std::uint32_t number, const std::function<void(const Port&)>& action) {
  Card& card = ours(context).card;
  return card.control([&] {
    require(number <= card.info().ports);
    action(card.device().port(static_cast<std::uint8_t>(number)));
  });
}

/// Empty if the subnet manager has put no GUID at that index.
std::optional<ibv_gid_entry> gid_entry(const Port& port, std::uint32_t index) {
  const auto gid = std::bit_cast<ibv_gid>(port.gid(index));
  if (gid.global.interface_id == 0) return std::nullopt;
  return ibv_gid_entry{
      .gid = gid, .gid_index = index, .port_num = port.number(), .gid_type = IBV_GID_TYPE_IB};
}

}  // namespace

int query_port(ibv_context* context, uint8_t port, ibv_port_attr* into, size_t size) noexcept {
  return with_port(context, port, [&](const Port& found) {
    copy_sized(into, size, attributes_of(found.info(), ours(context).card.info().limits));
  });
}

}  // namespace barehca::ibverbs

using namespace barehca;
using namespace barehca::ibverbs;

// Programs that call it by name have the structure as it was before `flags`.
int ibv_query_port(ibv_context* context, uint8_t port_num, _compat_ibv_port_attr* port_attr) {
  return query_port(context, port_num, reinterpret_cast<ibv_port_attr*>(port_attr),
                    offsetof(ibv_port_attr, flags));
}

int ibv_query_gid(ibv_context* context, uint8_t port_num, int index, ibv_gid* gid) {
  return minus_one_if(with_port(context, port_num, [&](const Port& port) {
    *gid = gid_entry(port, static_cast<std::uint32_t>(index)).value_or(ibv_gid_entry{}).gid;
  }));
}

int ibv_query_gid_type(ibv_context* context, uint8_t port_num, unsigned index, unsigned* type) {
  return minus_one_if(with_port(context, port_num, [&](const Port&) {
    require(index < ours(context).card.info().limits.gids);
    *type = IBV_GID_TYPE_IB;
  }));
}

int _ibv_query_gid_ex(ibv_context* context, uint32_t port_num, uint32_t gid_index, ibv_gid_entry* entry,
                      uint32_t flags, size_t entry_size) {
  return with_port(context, port_num, [&](const Port& port) {
    require(flags == 0 && entry_size >= sizeof *entry);
    const auto found = gid_entry(port, gid_index);
    require(found.has_value(), ENODATA);
    copy_sized(entry, entry_size, *found);
  });
}

ssize_t _ibv_query_gid_table(ibv_context* context, ibv_gid_entry* entries, size_t max_entries, uint32_t flags,
                             size_t entry_size) {
  Card& card = ours(context).card;
  std::size_t count = 0;
  const int error = card.control([&] {
    require(flags == 0 && entry_size >= sizeof *entries);
    for (std::uint8_t port = 1; port <= card.info().ports; ++port) {
      for (std::uint32_t index = 0; index < card.info().limits.gids; ++index) {
        const auto found = gid_entry(card.device().port(port), index);
        if (!found) continue;
        require(count < max_entries);
        copy_sized(reinterpret_cast<char*>(entries) + count++ * entry_size, entry_size, *found);
      }
    }
  });
  return error != 0 ? -error : static_cast<ssize_t>(count);
}

int ibv_query_pkey(ibv_context* context, uint8_t port_num, int index, __be16* pkey) {
  return minus_one_if(with_port(context, port_num, [&](const Port& port) {
    *pkey = htobe16(port.pkey(static_cast<std::uint32_t>(index)));
  }));
}

int ibv_get_pkey_index(ibv_context* context, uint8_t port_num, __be16 pkey) {
  std::uint32_t index = 0;
  const int error = with_port(context, port_num, [&](const Port& port) {
    while (port.pkey(index) != be16toh(pkey))
      require(++index < ours(context).card.info().limits.pkeys, ENOENT);
  });
  return error != 0 ? -1 : static_cast<int>(index);
}
