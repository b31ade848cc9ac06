#pragma once

#include <ethdev_driver.h>

#include "lib/ethdev/card_port.hpp"
#include "lib/ethdev/link.hpp"
#include "lib/ethdev/statistics.hpp"
#include "lib/ethdev/transmit_queue.hpp"

namespace barehca::ethdev {

/// What stands behind one rte_eth_dev. The calls are those of ethdev's operations, and they throw.
class EthernetPort : Immovable {
 public:
  /// Opens the card, and fills in the MAC address and the NUMA node.
  EthernetPort(rte_eth_dev& dev, const Arguments& arguments);
  ~EthernetPort();

  [[nodiscard]] static EthernetPort& of(const rte_eth_dev& dev) {
    return *static_cast<EthernetPort*>(dev.process_private);
  }

  void describe(rte_eth_dev_info& info) const;
  void configure();
  void set_up_receive_queue(u16 descriptors, rte_mempool* pool);
  void set_up_transmit_queue(u16 index, u16 descriptors);
  void release_receive_queue() noexcept;
  void release_transmit_queue(u16 index) noexcept;
  void start();
  void stop() noexcept;
  void set_mtu(u32 mtu);
  void listen_to(std::span<const rte_ether_addr> addresses);

  [[nodiscard]] const DeviceInfo& card() const noexcept { return card_.device().info(); }
  [[nodiscard]] MemoryMap& memory() noexcept { return memory_; }
  [[nodiscard]] Statistics& statistics() noexcept { return statistics_; }

 private:
  void require_room(u32 mtu) const;
  void start_queues();
  void set_queue_states(u8 state) noexcept;
  void set_link(u32 rate_mbps) noexcept;
  static void announce_link(void* dev);

  rte_eth_dev& dev_;
  const std::string name_;
  CardPort card_;
  Port port_;
  const u32 largest_mtu_;
  ProtectionDomain domain_;
  MemoryMap memory_;
  AddressBook addresses_;
  Routes routes_;
  Statistics statistics_;
  const QueueContext context_;
  std::set<IpGroup> listened_;
  std::unique_ptr<ReceiveQueue> receiver_;
  std::array<std::unique_ptr<TransmitQueue>, most_transmit_queues> transmitters_;
  std::optional<Link> link_;  // while it is started
};

}  // namespace barehca::ethdev
