#include "lib/ethdev/ethernet_port.hpp"

#include <rte_alarm.h>

#include "lib/base/fail.hpp"

namespace barehca::ethdev {
namespace {

constexpr u16 least_descriptors = 32;
constexpr u16 most_descriptors = 8192;
constexpr u16 default_descriptors = 512;

/// 2.5 Gb/s on each of four lanes, and its multiples. DPDK has no flags for the other widths.
constexpr u32 link_speeds =
    RTE_ETH_LINK_SPEED_10G | RTE_ETH_LINK_SPEED_20G | RTE_ETH_LINK_SPEED_40G | RTE_ETH_LINK_SPEED_56G;

}  // namespace

EthernetPort::EthernetPort(rte_eth_dev& dev, const Arguments& arguments)
    : dev_{dev},
      name_{dev.data->name},
      card_{arguments, name_},
      port_{card_.port()},
      largest_mtu_{port_.info().max_mtu - ipoib::header_size},
      domain_{card_.device().create_pd()},
      memory_{domain_, name_},
      addresses_{domain_, port_.number()},
      routes_{port_.gid(), largest_mtu_},
      statistics_{port_, routes_},
      context_{card_.device(), domain_, memory_, routes_, port_.number()} {
  write_mac(dev.data->mac_addrs->addr_bytes, routes_.own_mac());
  dev.data->numa_node = card().numa_node.value_or(dev.data->numa_node);
}

EthernetPort::~EthernetPort() {
  stop();
  rte_eal_alarm_cancel(announce_link, &dev_);
}

void EthernetPort::describe(rte_eth_dev_info& info) const {
  info.min_mtu = RTE_ETHER_MIN_MTU;
  info.max_mtu = static_cast<u16>(largest_mtu_);
  info.max_rx_pktlen = ethernet_header_size + largest_mtu_;
  info.min_rx_bufsize = ReceiveLayout::least_data_room;
  info.max_rx_queues = 1;
  info.max_tx_queues = most_transmit_queues;
  info.max_mac_addrs = 1;
  info.rx_offload_capa = RTE_ETH_RX_OFFLOAD_SCATTER;
  info.tx_offload_capa = RTE_ETH_TX_OFFLOAD_MULTI_SEGS;
  info.speed_capa = link_speeds;
  info.rx_desc_lim = {.nb_max = most_descriptors, .nb_min = least_descriptors, .nb_align = 1};
  info.tx_desc_lim = info.rx_desc_lim;
  info.tx_desc_lim.nb_seg_max = info.tx_desc_lim.nb_mtu_seg_max = TransmitQueue::most_segments;
  info.default_rxportconf = {.burst_size = batch_size, .ring_size = default_descriptors, .nb_queues = 1};
  info.default_txportconf = info.default_rxportconf;
  info.default_rxconf.rx_drop_en = 1;
}

void EthernetPort::configure() {
  const rte_eth_conf& wanted = dev_.data->dev_conf;
  if (wanted.intr_conf.rxq != 0) {
    fail(std::errc::not_supported, "the receive queue has no interrupt; clear intr_conf.rxq, and poll");
  }
  if (wanted.lpbk_mode != 0) fail(std::errc::not_supported, "the port has no loopback mode; clear lpbk_mode");
}

void EthernetPort::set_up_receive_queue(u16 descriptors, rte_mempool* pool) {
  const bool chains = (dev_.data->dev_conf.rxmode.offloads & RTE_ETH_RX_OFFLOAD_SCATTER) != 0;
  const auto layout = ReceiveLayout::of(pool, chains ? card().limits.ud.sizes.scatter : 1, largest_mtu_);
  receiver_ =
      std::make_unique<ReceiveQueue>(context_, statistics_.received, *dev_.data, pool, layout, descriptors);
  dev_.data->rx_queues[0] = receiver_.get();
  dev_.data->scattered_rx = layout.segments > 1;
}

void EthernetPort::set_up_transmit_queue(u16 index, u16 descriptors) {
  const bool chains = (dev_.data->dev_conf.txmode.offloads & RTE_ETH_TX_OFFLOAD_MULTI_SEGS) != 0;
  const u32 segments = chains ? TransmitQueue::most_segments : TransmitQueue::few_segments;
  transmitters_.at(index) =
      std::make_unique<TransmitQueue>(context_, statistics_.sent.at(index), descriptors, segments);
  dev_.data->tx_queues[index] = transmitters_[index].get();
}

void EthernetPort::release_receive_queue() noexcept { receiver_.reset(); }

void EthernetPort::release_transmit_queue(u16 index) noexcept { transmitters_[index].reset(); }

void EthernetPort::require_room(u32 mtu) const {
  if (!receiver_ || mtu <= receiver_->layout().capacity()) return;
  fail(std::errc::invalid_argument,
       "an MTU of {} is more than the {} bytes that a receive holds; use larger mbufs, or "
       "RTE_ETH_RX_OFFLOAD_SCATTER",
       mtu, receiver_->layout().capacity());
}

void EthernetPort::set_mtu(u32 mtu) {
  if (!link_) return;  // start() checks it, against the queue and the link of that time
  require_room(mtu);
  if (mtu > routes_.link_mtu) {
    fail(std::errc::invalid_argument,
         "an MTU of {} is more than the link's {}; raise the broadcast group's at the subnet manager", mtu,
         routes_.link_mtu.load());
  }
  routes_.wanted_mtu = mtu;
}

void EthernetPort::listen_to(std::span<const rte_ether_addr> addresses) {
  if (addresses.size() > most_multicast_macs) {
    fail(std::errc::no_space_on_device, "{} multicast addresses are too many; the limit is {}",
         addresses.size(), most_multicast_macs);
  }
  std::set<IpGroup> groups;
  for (const rte_ether_addr& address : addresses) {
    const Mac mac = read_mac(address.addr_bytes);
    if (!is_multicast(mac)) fail(std::errc::invalid_argument, "the multicast list has a unicast address");
    for (const IpGroup group : groups_of(mac)) groups.insert(group);
  }
  if (link_) link_->listen_to(groups);
  listened_ = std::move(groups);
}

void EthernetPort::start_queues() {
  const rte_eth_dev_data& data = *dev_.data;
  if (data.nb_rx_queues > 0) {
    if (!receiver_) fail(std::errc::invalid_argument, "the receive queue is not set up");
    receiver_->start();
  }
  for (u16 index = 0; index < data.nb_tx_queues; ++index) {
    if (!transmitters_[index]) fail(std::errc::invalid_argument, "transmit queue {} is not set up", index);
    transmitters_[index]->start();
  }
  set_queue_states(RTE_ETH_QUEUE_STATE_STARTED);
}

void EthernetPort::set_queue_states(u8 state) noexcept {
  std::fill_n(dev_.data->rx_queue_state, dev_.data->nb_rx_queues, state);
  std::fill_n(dev_.data->tx_queue_state, dev_.data->nb_tx_queues, state);
}

void EthernetPort::start() try {
  require_room(dev_.data->mtu);
  routes_.wanted_mtu = dev_.data->mtu;
  start_queues();
  link_.emplace(Link::Parts{name_, port_, addresses_, routes_, receiver_.get(),
                            [this](u32 rate_mbps) { set_link(rate_mbps); }});
  link_->listen_to(listened_);
} catch (...) {
  stop();
  throw;
}

void EthernetPort::stop() noexcept {
  link_.reset();
  if (receiver_) receiver_->stop();
  for (const auto& transmitter : transmitters_) {
    if (transmitter) transmitter->stop();
  }
  addresses_.clear();
  set_queue_states(RTE_ETH_QUEUE_STATE_STOPPED);
  const rte_eth_link down{};
  rte_eth_linkstatus_set(&dev_, &down);
}

void EthernetPort::set_link(u32 rate_mbps) noexcept {
  rte_eth_link link{};
  link.link_speed = rate_mbps;
  link.link_duplex = RTE_ETH_LINK_FULL_DUPLEX;
  link.link_autoneg = RTE_ETH_LINK_AUTONEG;
  link.link_status = rate_mbps != 0 ? RTE_ETH_LINK_UP : RTE_ETH_LINK_DOWN;
  rte_eth_linkstatus_set(&dev_, &link);
  // Callbacks run in EAL's interrupt thread, as for other ports. There they may stop this one.
  if (dev_.data->dev_conf.intr_conf.lsc != 0) rte_eal_alarm_set(1, announce_link, &dev_);
}

void EthernetPort::announce_link(void* dev) {
  rte_eth_dev_callback_process(static_cast<rte_eth_dev*>(dev), RTE_ETH_EVENT_INTR_LSC, nullptr);
}

}  // namespace barehca::ethdev
