// A port of the real plug-in, driven through DPDK's public API alone.
#pragma once

#include <rte_ethdev.h>

#include <memory>
#include <string>

#include "tests/ethdev/host.hpp"

namespace barehca::ethdev::test {

/// Loads the plug-in, and starts EAL with no privileges and no hugepages.
void start_eal();

/// What DPDK and the driver have logged since the last call.
std::string take_log();

using Mac = std::array<u8, RTE_ETHER_ADDR_LEN>;
inline constexpr Mac broadcast_mac{0xff, 0xff, 0xff, 0xff, 0xff, 0xff};

/// What l2fwd writes, and no port has.
inline constexpr Mac unknown_mac{2, 0, 0, 0, 0, 1};

/// As docs/dpdk.md defines it.
inline Mac mac_of(const Gid& gid) { return {2, gid[11], gid[12], gid[13], gid[14], gid[15]}; }

Packet frame(const Mac& destination, const Mac& source, u16 type, ConstBytes payload);

/// Every segment's.
Packet bytes_of(const rte_mbuf* mbuf);

struct FreePool {
  void operator()(rte_mempool* pool) const { rte_mempool_free(pool); }
};
using Pool = std::unique_ptr<rte_mempool, FreePool>;

/// It has no cache, so that rte_mempool_full() tells whether every mbuf is back.
Pool make_pool(u32 mbufs = 511, u16 buffer_size = RTE_MBUF_DEFAULT_BUF_SIZE);

/// All of a pool that lies in one piece, as those of make_pool() do.
ConstBytes memory_of(const rte_mempool& pool);

/// A chain of segments of at most that size.
rte_mbuf* make_mbuf(rte_mempool* pool, ConstBytes bytes,
                    std::size_t segment_size = RTE_MBUF_DEFAULT_DATAROOM);

/// Throws unless DPDK's call returned 0.
void succeed(int result);

struct PortSettings {
  u16 transmit_queues = 1;
  u16 descriptors = 128;
  u32 mtu = RTE_ETHER_MTU;
  u64 receive_offloads = 0;
  u64 transmit_offloads = RTE_ETH_TX_OFFLOAD_MULTI_SEGS;
  bool link_interrupts = false;
};

class DpdkPort : Immovable {
 public:
  /// Throws if the driver refuses the arguments.
  explicit DpdkPort(const std::string& arguments);

  /// Removes the device, in whatever state it is.
  ~DpdkPort();

  void set_up(rte_mempool* pool, const PortSettings& settings = {}) const;

  /// Also waits for the link.
  void start() const;

  [[nodiscard]] u16 id() const { return id_; }
  [[nodiscard]] Mac mac() const;
  [[nodiscard]] rte_eth_link link() const;
  [[nodiscard]] rte_eth_dev_info info() const;
  [[nodiscard]] rte_eth_stats stats() const;
  [[nodiscard]] u64 xstat(const char* name) const;

  void send(rte_mbuf* mbuf, u16 queue = 0) const;
  [[nodiscard]] rte_mbuf* receive_mbuf() const;
  [[nodiscard]] Packet receive() const;

  /// Polls the receive queue, which must give nothing, until that statistic has the value.
  void poll_until(const char* name, u64 value) const;

 private:
  std::string name_;
  u16 id_ = 0;
};

}  // namespace barehca::ethdev::test
