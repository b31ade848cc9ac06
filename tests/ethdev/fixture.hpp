#pragma once

#include <gtest/gtest.h>

#include "lib/ipoib/arp.hpp"
#include "tests/ethdev/dpdk_port.hpp"

namespace barehca::ethdev::test {

/// For local experiments, so it means nothing to the driver.
inline constexpr u16 test_type = 0x88b5;

/// "model:" and the profile that the command line names.
std::string model();

/// A host with a card of its own, which must break no rule.
struct Station {
  explicit Station(const std::string& plug = "switch=dpdk") : device{Device::open(model() + "," + plug)} {}
  ~Station() { EXPECT_EQ(device.model()->broken_rules(), std::vector<std::string>{}); }

  Device device;
  Host host{device};
};

/// Whatever a test leaves in the log fails it, which covers the rules that the port's card broke.
class Quiet : public testing::Test {
 protected:
  ~Quiet() override { EXPECT_EQ(take_log(), ""); }

  /// Takes the log, which must hold the text.
  static void expect_logged(const std::string& text) {
    const std::string log = take_log();
    EXPECT_NE(log.find(text), std::string::npos) << log;
  }
};

/// A port that is not yet set up, and a host on the same switch. In the end every mbuf must be back.
class Stopped : public Quiet {
 protected:
  ~Stopped() override {
    port.reset();
    EXPECT_TRUE(rte_mempool_full(pool.get()));
  }

  void send(ConstBytes bytes) { port->send(make_mbuf(pool.get(), bytes)); }
  [[nodiscard]] Mac host_mac() const { return mac_of(host.address().gid); }

  /// For the frame that the port gives for a broadcast of the host's.
  [[nodiscard]] Packet broadcast_frame(ConstBytes payload) const {
    return frame(broadcast_mac, host_mac(), test_type, payload);
  }

  /// The host asks by ARP, and the port answers. Returns the port's address, as the answer gives it.
  ipoib::LinkAddress introduce(Host& asking);

  /// Datagrams are not reordered, so this shows that the host got nothing else first.
  void expect_host_idle(Host& listener);

  Station station;
  Host& host = station.host;
  Pool pool = make_pool();
  std::optional<DpdkPort> port{"device=" + model()};
};

class Running : public Stopped {
 protected:
  Running() {
    port->set_up(pool.get());
    port->start();
  }
};

inline constexpr u32 host_ip = 0xc0000202;
inline constexpr u32 port_ip = 0xc0000201;

Packet arp_datagram(const ipoib::Arp& arp);
Packet ethernet_arp(u8 operation, const Mac& sender, u32 sender_ip, const Mac& target, u32 target_ip);

}  // namespace barehca::ethdev::test
