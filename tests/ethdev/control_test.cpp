// Arguments, the link, the MTU, statistics, and every way of ending.
#include <algorithm>
#include <atomic>

#include "tests/ethdev/fixture.hpp"

namespace barehca::ethdev::test {
namespace {

using Arguments = Quiet;
using Control = Running;

void expect_frames_pass(const DpdkPort& from, const DpdkPort& to, rte_mempool* pool) {
  from.send(make_mbuf(pool, frame(to.mac(), from.mac(), test_type, pattern(100))));
  EXPECT_EQ(to.receive(), frame(broadcast_mac, from.mac(), test_type, pattern(100)));
}

void expect_connected(const std::string& first_arguments, const std::string& second_arguments) {
  const Pool pool = make_pool();
  const DpdkPort first{first_arguments};
  const DpdkPort second{second_arguments};
  EXPECT_NE(first.mac(), second.mac());
  for (const DpdkPort* port : {&first, &second}) port->set_up(pool.get());
  for (const DpdkPort* port : {&first, &second}) port->start();
  expect_frames_pass(first, second, pool.get());
  expect_frames_pass(second, first, pool.get());
}

TEST_F(Arguments, ModelsOfOneProcessShareAFabric) {
  expect_connected("device=" + model(), "device=" + model());
  expect_connected(" Device = MODEL:Sinai , seed=5,,PORT=1 ", "port=1,device=[model:cx2,seed=6]");
}

TEST_F(Arguments, TheDeviceMayHaveCommas) {
  expect_connected("device=" + model() + ",seed=2,cable=a,port=1", "device=[" + model() + ",cable=A]");
}

TEST_F(Arguments, TheEnvironmentNamesTheDefaultDevice) {
  setenv("BAREHCA_DEVICE", model().c_str(), 1);
  expect_connected("", "device=");
  unsetenv("BAREHCA_DEVICE");
}

/// A cable takes only two cards, and these are four ports.
TEST_F(Arguments, TwoPortsShareOneCard) {
  const DpdkPort first{"device=model:cx3,cable=b"};
  const DpdkPort far{"device=model:arbel,cable=b"};
  expect_connected("device=model:cx3,cable=b,port=2", "device=model:arbel,cable=b,port=2");
}

TEST_F(Arguments, EachMistakeIsNamed) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"colour=red", "\"colour=red\" is not an argument"},
      {"device", "\"device\" is not an argument"},
      {"cable=a,device=model:sinai", "\"cable=a\" is not an argument"},
      {"device=03:00.0,cable=a", "\"cable=a\" is not an argument"},
      {"\x1b[2J", R"("\x1b[2J" is not an argument)"},
      {"device=model:sinai,colour=red", "\"colour=red\" is not an option of a model"},
      {"device=model:pentium", "no model called \"pentium\""},
      {"device=ff:1f.7", "ff:1f.7"},
      {"device=model:sinai,device=model:cx3", "device= is given twice"},
      {"device=model:sinai,port=1,port=1", "port= is given twice"},
      {"device=model:sinai,port=0", "\"0\" is not a port's number"},
      {"device=model:sinai,port=257", "\"257\" is not a port's number"},
      {"device=model:sinai,port=", "\"\" is not a port's number"},
      {"device=model:sinai,port=2", "port"},
  };
  for (const auto& [arguments, message] : mistakes) {
    EXPECT_LT(rte_eal_hotplug_add("vdev", "net_barehca_bad", arguments.c_str()), 0) << arguments;
    expect_logged(message);
    EXPECT_EQ(rte_eth_dev_count_total(), 0);
  }
}

TEST_F(Quiet, TheLinkFollowsTheCable) {
  const Pool pool = make_pool();
  std::atomic<u32> changes = 0;
  const DpdkPort port{"device=" + model() + ",cable=link"};
  Station station{"cable=link"};
  const auto count = [](u16, rte_eth_event_type, void* counter, void*) {
    return ++*static_cast<std::atomic<u32>*>(counter), 0;
  };
  succeed(rte_eth_dev_callback_register(port.id(), RTE_ETH_EVENT_INTR_LSC, count, &changes));
  port.set_up(pool.get(), {.link_interrupts = true});
  EXPECT_EQ(port.link().link_status, RTE_ETH_LINK_DOWN);
  port.start();
  wait_until("the callback", [&] { return changes == 1; });
  EXPECT_EQ(port.link().link_speed, station.device.port(1).info().rate_mbps);
  EXPECT_EQ(port.link().link_duplex, RTE_ETH_LINK_FULL_DUPLEX);

  const Packet bytes = frame(unknown_mac, {}, test_type, pattern(60));
  station.device.model()->pull_cable(1);
  wait_until("the callback", [&] { return changes == 2; });
  EXPECT_EQ(port.link().link_status, RTE_ETH_LINK_DOWN);
  port.send(make_mbuf(pool.get(), bytes));
  EXPECT_EQ(port.xstat("tx_link_down_errors"), 1);

  station.device.model()->plug_cable(1);
  wait_until("the callback", [&] { return changes == 3; });
  Host host{station.device};
  port.send(make_mbuf(pool.get(), bytes));
  EXPECT_EQ(host.receive().datagram, datagram(test_type, pattern(60)));
  host.send(host.everyone(), datagram(test_type, pattern(61)));
  EXPECT_EQ(port.receive().size(), RTE_ETHER_HDR_LEN + 61);

  succeed(rte_eth_dev_stop(port.id()));
  EXPECT_EQ(port.link().link_status, RTE_ETH_LINK_DOWN);
  wait_until("the callback's end", [&] {
    return rte_eth_dev_callback_unregister(port.id(), RTE_ETH_EVENT_INTR_LSC, count, &changes) == 0;
  });
}

TEST_F(Quiet, APortStartsWithoutACable) {
  const Pool pool = make_pool();
  const DpdkPort port{"device=" + model() + ",cable=late"};
  port.set_up(pool.get());
  succeed(rte_eth_dev_start(port.id()));
  expect_logged("cable");
  EXPECT_EQ(port.link().link_status, RTE_ETH_LINK_DOWN);
  const Station station{"cable=late"};
  wait_until("the link", [&] { return port.link().link_status == RTE_ETH_LINK_UP; });
}

TEST_F(Control, TheMtuReachesTheLinksWithDefaultMbufs) {
  succeed(rte_eth_dev_set_mtu(port->id(), 2044));
  host.send(host.everyone(), datagram(test_type, pattern(2044)));
  rte_mbuf* const mbuf = port->receive_mbuf();
  EXPECT_EQ(bytes_of(mbuf), broadcast_frame(pattern(2044)));
  port->send(mbuf);
  EXPECT_EQ(host.receive().datagram, datagram(test_type, pattern(2044)));

  EXPECT_EQ(rte_eth_dev_set_mtu(port->id(), 2045), -EINVAL);
  expect_logged("2044");
  succeed(rte_eth_dev_set_mtu(port->id(), RTE_ETHER_MIN_MTU));
  send(frame(unknown_mac, {}, test_type, pattern(RTE_ETHER_MIN_MTU + 1)));
  EXPECT_EQ(port->xstat("tx_too_long_errors"), 1);
}

TEST_F(Stopped, AFailedStartNamesTheCauseAndCanBeRepeated) {
  const Pool small_buffers = make_pool(511, 1024);
  port->set_up(small_buffers.get());
  EXPECT_EQ(rte_eth_dev_start(port->id()), -EINVAL);
  expect_logged("RTE_ETH_RX_OFFLOAD_SCATTER");

  const Pool few_buffers = make_pool(63);
  port->set_up(few_buffers.get());
  EXPECT_EQ(rte_eth_dev_start(port->id()), -ENOMEM);
  expect_logged("too few mbufs");
  EXPECT_TRUE(rte_mempool_full(few_buffers.get()));

  port->set_up(pool.get());
  port->start();
  introduce(host);
}

TEST_F(Control, StatisticsCountFramesAndReset) {
  const Destination to_port = host.way_to(introduce(host));
  succeed(rte_eth_xstats_reset(port->id()));
  EXPECT_EQ(port->xstat("tx_good_packets"), 0);
  for (const u32 size : {100, 200, 300}) {
    host.send(to_port, datagram(test_type, pattern(size)));
    EXPECT_EQ(port->receive().size(), RTE_ETHER_HDR_LEN + size);
  }
  for (const std::size_t segment_size : {2048, 100}) {
    port->send(make_mbuf(pool.get(), frame(host_mac(), {}, test_type, pattern(486)), segment_size));
    host.receive();
  }
  const rte_eth_stats stats = port->stats();
  EXPECT_EQ(
      (std::array{stats.ipackets, stats.ibytes, stats.opackets, stats.obytes, stats.ierrors, stats.oerrors}),
      (std::array<u64, 6>{3, 642, 2, 1000, 0, 0}));
  EXPECT_EQ(port->xstat("rx_q0_bytes"), 642);
  EXPECT_EQ(port->xstat("tx_q0_bytes"), 1000);
  EXPECT_GT(port->xstat("rx_phy_bytes"), 642);
  EXPECT_GT(port->xstat("tx_phy_bytes"), 1000);

  succeed(rte_eth_stats_reset(port->id()));
  EXPECT_EQ(port->stats().ibytes + port->stats().obytes, 0);
}

TEST_F(Control, DescribesItself) {
  EXPECT_STREQ(port->info().driver_name, "net_barehca");
  const std::string& firmware = station.device.info().firmware;
  std::array<char, 32> text{};
  EXPECT_EQ(rte_eth_dev_fw_version_get(port->id(), text.data(), 1), firmware.size() + 1);
  EXPECT_EQ(rte_eth_dev_fw_version_get(port->id(), text.data(), text.size()), 0);
  EXPECT_EQ(text.data(), firmware);
  EXPECT_EQ(rte_eth_promiscuous_enable(port->id()), 0);
  EXPECT_EQ(rte_eth_allmulticast_enable(port->id()), -ENOTSUP);
}

TEST_F(Control, StopGivesEveryMbufBackAndKeepsTheAddress) {
  const ipoib::LinkAddress address = introduce(host);
  for (u32 round = 0; round < 3; ++round) {
    send(frame(host_mac(), {}, test_type, pattern(60)));
    host.receive();
    host.send(host.everyone(), datagram(test_type, pattern(60)));
    succeed(rte_eth_dev_stop(port->id()));
    EXPECT_TRUE(rte_mempool_full(pool.get()));
    port->start();
    EXPECT_EQ(introduce(host), address);
  }
}

TEST_F(Control, CloseFreesTheCard) {
  const auto is_on_fabric = [&, gid = introduce(host).gid] {
    try {
      return station.device.port(1).find_path(gid, patience).destination == gid;
    } catch (const std::system_error&) {
      return false;
    }
  };
  EXPECT_TRUE(is_on_fabric());
  succeed(rte_eth_dev_stop(port->id()));
  succeed(rte_eth_dev_close(port->id()));
  EXPECT_EQ(rte_eth_dev_count_total(), 0);
  wait_until("the card to go", [&] { return !is_on_fabric(); });
}

TEST_F(Stopped, TheCardLosesAPoolBeforeItIsFreed) {
  Pool doomed = make_pool();
  const ConstBytes memory = memory_of(*doomed);  // EAL's heap stays mapped
  port->set_up(doomed.get());
  port->start();
  const auto is_written = [&](const Packet& payload) {
    const u64 before = port->xstat("rx_phy_bytes");
    host.send(host.everyone(), datagram(test_type, payload));
    wait_until("the datagram", [&] { return port->xstat("rx_phy_bytes") >= before + payload.size(); });
    return !std::ranges::search(memory, payload).empty();
  };
  EXPECT_TRUE(is_written(pattern(1500, 1)));
  doomed.reset();
  EXPECT_FALSE(is_written(pattern(1500, 2)));
}

TEST_F(Quiet, AFailedCardTakesTheLinkDownAndStillStops) {
  const Pool pool = make_pool();
  const auto card = Device::open(model() + ",cable=fatal").model();  // which the port opens again
  {
    const DpdkPort port{"device=" + model() + ",cable=fatal"};
    const Device peer = Device::open(model() + ",cable=fatal");
    port.set_up(pool.get());
    port.start();
    card->fail_card();
    wait_until("the link", [&] { return port.link().link_status == RTE_ETH_LINK_DOWN; });
    port.poll_until("rx_card_errors", 1);
    port.send(make_mbuf(pool.get(), frame(unknown_mac, {}, test_type, pattern(60))));
    EXPECT_EQ(port.stats().oerrors, 1);
    EXPECT_EQ(rte_eth_dev_stop(port.id()), 0);
    EXPECT_LT(rte_eth_dev_start(port.id()), 0);
  }
  EXPECT_TRUE(rte_mempool_full(pool.get()));
  EXPECT_NE(take_log(), "");
}

/// In a process of its own, two ports are left running with mbufs in every queue. Then comes `ending`.
void expect_clean_exit(const std::function<void(Pool&, u16 port)>& ending) {
  const auto live_and_end = [&] {
    Pool pool = make_pool();
    const DpdkPort first{"device=" + model()};
    const DpdkPort second{"device=" + model()};
    for (const DpdkPort* port : {&first, &second}) {
      port->set_up(pool.get());
      port->start();
    }
    expect_frames_pass(first, second, pool.get());
    expect_frames_pass(second, first, pool.get());
    ending(pool, first.id());
    const std::string log = take_log();
    std::fputs(log.c_str(), stderr);
    std::exit(testing::Test::HasFailure() || !log.empty() ? 1 : 0);
  };
  EXPECT_EXIT(live_and_end(), testing::ExitedWithCode(0), "");
}

TEST(ShutdownDeathTest, CleanupClosesThePortsThatTheProgramDidNot) {
  expect_clean_exit([](Pool&, u16 port) {
    succeed(rte_eth_dev_stop(port));
    succeed(rte_eth_dev_close(port));
    succeed(rte_eal_cleanup());
  });
}

TEST(ShutdownDeathTest, ThePoolMayGoFirst) {
  expect_clean_exit([](Pool& pool, u16) {
    pool.reset();
    succeed(rte_eal_cleanup());
  });
}

TEST(ShutdownDeathTest, TheProgramMayJustExit) {
  expect_clean_exit([](Pool&, u16) {});
}

}  // namespace
}  // namespace barehca::ethdev::test
