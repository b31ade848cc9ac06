// net_barehca, as a driver of DPDK's bus of virtual devices. It is no PCI driver because the library opens
// VFIO itself, which is how a card and a model take one path.
#include <ethdev_vdev.h>

#include "lib/base/fail.hpp"
#include "lib/ethdev/ethernet_port.hpp"
#include "lib/ethdev/operations.hpp"

namespace barehca::ethdev {
namespace {

/// A Release frees whatever of DPDK's hangs from the device, the MAC address included.
struct Release {
  void operator()(rte_eth_dev* dev) const { rte_eth_dev_release_port(dev); }
};

void create_port(rte_vdev_device& vdev) {
  if (rte_eal_process_type() != RTE_PROC_PRIMARY) {
    fail(std::errc::not_supported, "a card belongs to one process; use the port in the primary one");
  }
  const char* const text = rte_vdev_device_args(&vdev);
  const auto arguments = Arguments::parse(text != nullptr ? text : "");
  std::unique_ptr<rte_eth_dev, Release> dev{rte_eth_vdev_allocate(&vdev, 0)};
  if (!dev) fail(std::errc::no_space_on_device, "DPDK has no room for a port of this name; see its message");
  dev->data->mac_addrs = static_cast<rte_ether_addr*>(rte_zmalloc(nullptr, sizeof(rte_ether_addr), 0));
  if (dev->data->mac_addrs == nullptr) fail(std::errc::not_enough_memory, "EAL's heap is full; raise its -m");
  dev->data->dev_flags = RTE_ETH_DEV_INTR_LSC | RTE_ETH_DEV_AUTOFILL_QUEUE_XSTATS;
  dev->process_private = new EthernetPort{*dev, arguments};
  install_operations(*dev);
  rte_eth_dev_probing_finish(dev.release());
}

int probe(rte_vdev_device* vdev) {
  return guarded(rte_vdev_device_name(vdev), [&] { create_port(*vdev); });
}

/// Null once the program has closed it.
rte_eth_dev* port_of(const rte_vdev_device* vdev) {
  return rte_eth_dev_allocated(rte_vdev_device_name(vdev));
}

/// rte_eal_cleanup() calls this too, while EAL's memory is still there.
int remove(rte_vdev_device* vdev) {
  const std::unique_ptr<rte_eth_dev, Release> dev{port_of(vdev)};
  return dev ? close_port(dev.get()) : 0;
}

/// These report an error in rte_errno.
template <class Work>
int with_memory(rte_vdev_device* vdev, const Work& work) {
  const rte_eth_dev* const dev = port_of(vdev);
  if (dev == nullptr) return 0;
  rte_errno = -guarded(dev->data->name, [&] { work(EthernetPort::of(*dev).memory()); });
  return rte_errno == 0 ? 0 : -1;
}

int map(rte_vdev_device* vdev, void* memory, u64 /*iova*/, size_t bytes) {
  return with_memory(vdev, [&](MemoryMap& ranges) { ranges.add(memory, bytes); });
}

int unmap(rte_vdev_device* vdev, void* memory, u64 /*iova*/, size_t /*bytes*/) {
  return with_memory(vdev, [&](MemoryMap& ranges) { ranges.remove(memory); });
}

constinit rte_vdev_driver driver{.probe = probe, .remove = remove, .dma_map = map, .dma_unmap = unmap};

}  // namespace

RTE_PMD_REGISTER_VDEV(net_barehca, driver);
RTE_PMD_REGISTER_PARAM_STRING(net_barehca, "device=<string> port=<int>");

}  // namespace barehca::ethdev
