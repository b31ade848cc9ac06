#include "lib/ethdev/operations.hpp"

#include <rte_string_fns.h>

#include <utility>

#include "lib/ethdev/ethernet_port.hpp"

namespace barehca::ethdev {
namespace {

template <class Work>
int with_port(rte_eth_dev* dev, const Work& work) noexcept {
  return guarded(dev->data->name, [&] { work(EthernetPort::of(*dev)); });
}

/// Calls `put(i, statistic)` for each if there is room for all, and returns how many there are.
template <class Put>
int list_extended(rte_eth_dev* dev, unsigned room, bool ask_card, const Put& put) noexcept {
  int count = 0;
  const int error = with_port(dev, [&](EthernetPort& port) {
    const auto all = port.statistics().extended(ask_card && room > 0);
    count = static_cast<int>(all.size());
    for (u32 i = 0; i < all.size() && all.size() <= room; ++i) put(i, all[i]);
  });
  return error != 0 ? error : count;
}

int get_extended(rte_eth_dev* dev, rte_eth_xstat* into, unsigned room) {
  return list_extended(dev, into != nullptr ? room : 0, true, [&](u32 i, const Statistics::Named& statistic) {
    into[i] = {i, statistic.value};
  });
}

int get_extended_names(rte_eth_dev* dev, rte_eth_xstat_name* into, unsigned room) {
  return list_extended(dev, into != nullptr ? room : 0, false,
                       [&](u32 i, const Statistics::Named& statistic) {
                         rte_strlcpy(into[i].name, statistic.name, sizeof into[i].name);
                       });
}

int reset_statistics(rte_eth_dev* dev) {
  EthernetPort::of(*dev).statistics().reset();
  dev->data->rx_mbuf_alloc_failed = 0;
  return 0;
}

int reset_extended(rte_eth_dev* dev) {
  reset_statistics(dev);
  return with_port(dev, [](EthernetPort& port) { port.statistics().reset_card(); });
}

/// If there is too little room, it returns how much is needed.
int get_firmware_version(rte_eth_dev* dev, char* into, size_t room) {
  const std::size_t needed = rte_strlcpy(into, EthernetPort::of(*dev).card().firmware.c_str(), room) + 1;
  return needed <= room ? 0 : static_cast<int>(needed);
}

/// For what needs nothing done. The link's thread keeps the link's status current, and a port gets the same
/// packets whether or not it is promiscuous.
template <class... Ignored>
int succeed(rte_eth_dev* /*dev*/, Ignored... /*arguments*/) {
  return 0;
}

constexpr eth_dev_ops operations{
    .dev_configure =
        [](rte_eth_dev* dev) { return with_port(dev, [](EthernetPort& port) { port.configure(); }); },
    .dev_start = [](rte_eth_dev* dev) { return with_port(dev, [](EthernetPort& port) { port.start(); }); },
    .dev_stop = [](rte_eth_dev* dev) { return with_port(dev, [](EthernetPort& port) { port.stop(); }); },
    .dev_close = close_port,
    .link_update = succeed<int>,
    .promiscuous_enable = succeed<>,
    .promiscuous_disable = succeed<>,
    .set_mc_addr_list =
        [](rte_eth_dev* dev, rte_ether_addr* addresses, u32 count) {
          return with_port(dev, [&](EthernetPort& port) { port.listen_to({addresses, count}); });
        },
    .mtu_set = [](rte_eth_dev* dev,
                  u16 mtu) { return with_port(dev, [&](EthernetPort& port) { port.set_mtu(mtu); }); },
    .stats_get =
        [](rte_eth_dev* dev, rte_eth_stats* into) {
          return with_port(dev, [&](EthernetPort& port) { port.statistics().report(*into); });
        },
    .stats_reset = reset_statistics,
    .xstats_get = get_extended,
    .xstats_reset = reset_extended,
    .xstats_get_names = get_extended_names,
    .dev_infos_get =
        [](rte_eth_dev* dev, rte_eth_dev_info* into) {
          return with_port(dev, [&](EthernetPort& port) { port.describe(*into); });
        },
    .fw_version_get = get_firmware_version,
    .rx_queue_setup =
        [](rte_eth_dev* dev, u16, u16 descriptors, unsigned, const rte_eth_rxconf*, rte_mempool* pool) {
          return with_port(dev, [&](EthernetPort& port) { port.set_up_receive_queue(descriptors, pool); });
        },
    .rx_queue_release = [](rte_eth_dev* dev, u16) { EthernetPort::of(*dev).release_receive_queue(); },
    .tx_queue_setup =
        [](rte_eth_dev* dev, u16 index, u16 descriptors, unsigned, const rte_eth_txconf*) {
          return with_port(dev, [&](EthernetPort& port) { port.set_up_transmit_queue(index, descriptors); });
        },
    .tx_queue_release = [](rte_eth_dev* dev,
                           u16 index) { EthernetPort::of(*dev).release_transmit_queue(index); },
    .tx_done_cleanup = [](void* queue,
                          u32) { return static_cast<int>(static_cast<TransmitQueue*>(queue)->reclaim()); },
};

}  // namespace

void install_operations(rte_eth_dev& dev) {
  dev.dev_ops = &operations;
  dev.rx_pkt_burst = [](void* queue, rte_mbuf** frames, u16 most) {
    return static_cast<ReceiveQueue*>(queue)->receive(frames, most);
  };
  dev.tx_pkt_burst = [](void* queue, rte_mbuf** frames, u16 count) {
    return static_cast<TransmitQueue*>(queue)->transmit(frames, count);
  };
}

int close_port(rte_eth_dev* dev) noexcept {
  delete static_cast<EthernetPort*>(std::exchange(dev->process_private, nullptr));
  return 0;
}

}  // namespace barehca::ethdev
