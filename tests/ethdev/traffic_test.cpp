// Frames become datagrams and datagrams frames, in every shape of mbuf.
#include <rte_malloc.h>

#include <algorithm>
#include <thread>

#include "tests/ethdev/fixture.hpp"

namespace barehca::ethdev::test {
namespace {

using Transmit = Running;
using Receive = Running;

u8* frame_in(rte_mbuf* mbuf) { return rte_pktmbuf_mtod(mbuf, u8*); }

TEST_F(Transmit, BroadcastAndUnknownUnicastGoToTheBroadcastGroup) {
  const Mac link_layer_multicast{0x01, 0x80, 0xc2, 0, 0, 0x0e};
  for (const Mac& destination : {broadcast_mac, unknown_mac, port->mac(), link_layer_multicast, Mac{}}) {
    for (const u32 size : {0, 1, 6, 7, 46, 1500}) {
      send(frame(destination, port->mac(), test_type, pattern(size)));
      EXPECT_EQ(host.receive(), (Host::Arrival{datagram(test_type, pattern(size)), host.broadcast_group()}));
    }
  }
}

TEST_F(Transmit, BurstsKeepTheirOrderAroundTheRing) {
  introduce(host);
  const Pool other = make_pool();
  u32 sent = 0;
  for (const u16 count : {1, 31, 32, 33, 100, 7, 128, 64}) {
    std::vector<rte_mbuf*> mbufs;
    for (u32 i = sent; i < sent + count; ++i) {
      const Packet bytes =
          frame(i % 3 == 0 ? unknown_mac : host_mac(), port->mac(), test_type, pattern(60 + i, i));
      mbufs.push_back(make_mbuf(i % 50 < 40 ? pool.get() : other.get(), bytes, i % 37 == 0 ? 100 : 2048));
    }
    for (u16 done = 0; done < count;) done += rte_eth_tx_burst(port->id(), 0, &mbufs[done], count - done);
    for (const u32 end = sent + count; sent < end; ++sent) {
      const auto group = sent % 3 == 0 ? std::optional{host.broadcast_group()} : std::nullopt;
      ASSERT_EQ(host.receive(), (Host::Arrival{datagram(test_type, pattern(60 + sent, sent)), group}))
          << sent;
    }
  }
  wait_until("the mbufs", [&] {
    rte_eth_tx_done_cleanup(port->id(), 0, 0);
    return rte_mempool_full(other.get()) != 0;
  });
}

TEST_F(Transmit, AFullQueueLeavesTheRestUntouched) {
  const Packet bytes = frame(unknown_mac, port->mac(), test_type, pattern(100));
  std::array<rte_mbuf*, 130> mbufs{};
  for (rte_mbuf*& mbuf : mbufs) mbuf = make_mbuf(pool.get(), bytes);
  ASSERT_EQ(rte_eth_tx_burst(port->id(), 0, mbufs.data(), mbufs.size()), 128);
  for (rte_mbuf* left : std::span{mbufs}.subspan(128)) {
    EXPECT_EQ(bytes_of(left), bytes);
    rte_pktmbuf_free(left);
  }
}

TEST_F(Transmit, ChainsMayBeCutAnywhere) {
  const Packet payload = pattern(30);
  for (const std::size_t segment_size : {4, 5, 13, 14, 15, 43}) {
    port->send(make_mbuf(pool.get(), frame(unknown_mac, port->mac(), test_type, payload), segment_size));
    EXPECT_EQ(host.receive().datagram, datagram(test_type, payload)) << segment_size;
  }
}

TEST_F(Stopped, TransmitTakesAsManySegmentsAsItSays) {
  const std::array<std::pair<u64, std::size_t>, 2> limits{
      {{RTE_ETH_TX_OFFLOAD_MULTI_SEGS, port->info().tx_desc_lim.nb_seg_max}, {0, 3}}};
  u64 refused = 0;
  for (const auto& [offloads, most] : limits) {
    port->set_up(pool.get(), {.transmit_offloads = offloads});
    port->start();
    for (const std::size_t segments : {most + 1, most}) {
      const Packet payload = pattern(100 * segments - RTE_ETHER_HDR_LEN);
      port->send(make_mbuf(pool.get(), frame(unknown_mac, port->mac(), test_type, payload), 100));
    }
    EXPECT_EQ(host.receive().datagram, datagram(test_type, pattern(100 * most - RTE_ETHER_HDR_LEN)));
    EXPECT_EQ(port->xstat("tx_too_many_segments_errors"), ++refused);
    succeed(rte_eth_dev_stop(port->id()));
  }
}

/// The queue remembers routes by an address's last byte.
TEST_F(Transmit, EachFrameTakesTheCurrentRouteOfItsWholeAddress) {
  const auto is_unicast = [&](const Mac& destination) {
    send(frame(destination, port->mac(), test_type, pattern(60)));
    return !host.receive().group;
  };
  EXPECT_FALSE(is_unicast(host_mac()));
  introduce(host);
  EXPECT_TRUE(is_unicast(host_mac()));
  for (u32 i = 0; i < RTE_ETHER_ADDR_LEN; ++i) {
    Mac similar = host_mac();
    similar[i] ^= 0x40;
    EXPECT_FALSE(is_unicast(similar)) << i;
    EXPECT_TRUE(is_unicast(host_mac())) << i;
  }
  succeed(rte_eth_dev_stop(port->id()));
  port->start();
  EXPECT_FALSE(is_unicast(host_mac()));
}

TEST_F(Transmit, ASharedBufferIsNotChanged) {
  const Packet bytes = frame(unknown_mac, port->mac(), test_type, pattern(200));
  rte_mbuf* const kept = make_mbuf(pool.get(), bytes);
  rte_mbuf_refcnt_update(kept, 1);
  for (rte_mbuf* mbuf : {kept, rte_pktmbuf_clone(kept, pool.get())}) {
    port->send(mbuf);
    EXPECT_EQ(host.receive().datagram, datagram(test_type, pattern(200)));
    EXPECT_EQ(bytes_of(kept), bytes);
  }
  rte_pktmbuf_free(kept);
}

TEST_F(Transmit, AnExternalBufferMustBeMapped) {
  const Packet bytes = frame(unknown_mac, port->mac(), test_type, pattern(200));
  const auto size = static_cast<u16>(bytes.size());
  auto* const buffer = static_cast<u8*>(rte_malloc(nullptr, size, 0));
  std::ranges::copy(bytes, buffer);
  rte_mbuf_ext_shared_info sharing{.free_cb = [](void*, void*) {}, .refcnt = 1};
  const auto send_buffer = [&] {
    rte_mbuf* const mbuf = rte_pktmbuf_alloc(pool.get());
    rte_mbuf_ext_refcnt_update(&sharing, 1);
    rte_pktmbuf_attach_extbuf(mbuf, buffer, 0, size, &sharing);
    rte_pktmbuf_append(mbuf, size);
    port->send(mbuf);
  };
  send_buffer();
  EXPECT_EQ(port->xstat("tx_unregistered_errors"), 1);

  ASSERT_EQ(rte_dev_dma_map(port->info().device, buffer, 0, size), 0);
  send_buffer();
  EXPECT_EQ(host.receive().datagram, datagram(test_type, pattern(200)));

  ASSERT_EQ(rte_dev_dma_unmap(port->info().device, buffer, 0, size), 0);
  send_buffer();
  EXPECT_EQ(port->xstat("tx_unregistered_errors"), 2);
  port.reset();
  EXPECT_EQ(sharing.refcnt, 1);
  rte_free(buffer);
}

TEST_F(Transmit, WhatCannotBeSentIsFreedAndCounted) {
  const Packet bytes = frame(unknown_mac, port->mac(), test_type, pattern(1501));
  send(bytes);
  send(ConstBytes{bytes}.first(13));
  send({});
  for (const u32 claimed : {200, 600}) {
    rte_mbuf* const liar = make_mbuf(pool.get(), ConstBytes{bytes}.first(400), 100);
    liar->pkt_len = claimed;
    port->send(liar);
  }
  EXPECT_EQ(port->xstat("tx_too_long_errors"), 1);
  EXPECT_EQ(port->xstat("tx_malformed_errors"), 4);
  EXPECT_EQ(port->stats().oerrors, 5);
  EXPECT_EQ(port->stats().opackets, 0);
  expect_host_idle(host);
}

TEST_F(Stopped, EachTransmitQueueHasItsOwnThread) {
  constexpr u16 queues = 4;
  constexpr u8 each = Host::depth / queues;
  port->set_up(pool.get(), {.transmit_queues = queues});
  port->start();
  std::vector<std::jthread> senders;
  for (u8 queue = 0; queue < queues; ++queue) {
    std::vector<rte_mbuf*> mbufs(each);
    for (u8 i = 0; i < each; ++i) {
      mbufs[i] = make_mbuf(pool.get(), frame(unknown_mac, {}, test_type, Packet{queue, i} + pattern(60)));
    }
    senders.emplace_back([this, queue, mbufs] {
      for (rte_mbuf* mbuf : mbufs) port->send(mbuf, queue);
    });
  }
  std::array<u8, queues> seen{};
  for (u32 i = 0; i < queues * each; ++i) {
    const Packet arrived = host.receive().datagram;
    const u8 queue = arrived.at(ipoib::header_size);
    ASSERT_EQ(arrived, datagram(test_type, Packet{queue, seen.at(queue)++} + pattern(60)));
  }
  senders.clear();
  for (u16 queue = 0; queue < queues; ++queue) EXPECT_EQ(port->stats().q_opackets[queue], each);
}

TEST_F(Receive, FillsInTheHeaderAndTheMbuf) {
  for (const u32 size : {0, 1, 46, 1500}) {
    host.send(host.everyone(), datagram(test_type, pattern(size)));
    rte_mbuf* const mbuf = port->receive_mbuf();
    EXPECT_EQ(bytes_of(mbuf), broadcast_frame(pattern(size)));
    EXPECT_EQ(mbuf->port, port->id());
    EXPECT_EQ(mbuf->ol_flags, 0);
    const char* complaint = "";
    EXPECT_EQ(rte_mbuf_check(mbuf, 1, &complaint), 0) << complaint;
    mbuf->ol_flags = RTE_MBUF_F_TX_IPV4;  // for the next to find
    rte_pktmbuf_free(mbuf);
  }
}

TEST_F(Receive, BurstsKeepTheirOrderAroundTheRing) {
  const Destination to_port = host.way_to(introduce(host));
  u32 received = 0;
  for (const u32 count : {1, 31, 32, 33, 90, 7, 90, 64}) {
    const u32 end = received + count;
    for (u32 i = received; i < end; ++i)
      host.send(i % 20 < 3 ? host.everyone() : to_port, datagram(test_type, pattern(i, i)));
    wait_until("the frames", [&] {
      std::array<rte_mbuf*, 50> mbufs{};
      for (rte_mbuf* mbuf :
           std::span{mbufs}.first(rte_eth_rx_burst(port->id(), 0, mbufs.data(), mbufs.size()))) {
        const u32 i = received++;
        EXPECT_EQ(bytes_of(mbuf),
                  frame(i % 20 < 3 ? broadcast_mac : port->mac(), host_mac(), test_type, pattern(i, i)));
        rte_pktmbuf_free(mbuf);
      }
      return received == end;
    });
  }
}

TEST_F(Receive, DropsItsOwnBroadcasts) {
  send(frame(broadcast_mac, port->mac(), test_type, pattern(100)));
  port->poll_until("rx_own_multicast_packets", 1);
  EXPECT_EQ(port->stats().ierrors, 0);
}

TEST_F(Receive, DropsWhatIsTooShortOrPastTheMtu) {
  for (const u32 size : {0, 3}) host.send(host.everyone(), pattern(size));
  host.send(host.everyone(), datagram(test_type, pattern(1501)));
  port->poll_until("rx_too_long_errors", 1);
  EXPECT_EQ(port->xstat("rx_malformed_errors"), 2);
  EXPECT_EQ(port->stats().ierrors, 3);
  EXPECT_EQ(port->stats().ipackets, 0);
}

TEST_F(Receive, GoesOnAfterThePoolRanDry) {
  std::vector<rte_mbuf*> hoard(rte_mempool_avail_count(pool.get()));
  succeed(rte_pktmbuf_alloc_bulk(pool.get(), hoard.data(), static_cast<u32>(hoard.size())));
  for (u32 i = 0; i < 128; ++i) {
    host.send(host.everyone(), datagram(test_type, pattern(60)));
    hoard.push_back(port->receive_mbuf());
  }
  EXPECT_GT(port->stats().rx_nombuf, 0);
  rte_pktmbuf_free_bulk(hoard.data(), static_cast<u32>(hoard.size()));
  port->poll_until("rx_good_packets", 128);
  host.send(host.everyone(), datagram(test_type, pattern(70)));
  EXPECT_EQ(port->receive(), broadcast_frame(pattern(70)));
}

TEST_F(Stopped, ADatagramThatOverflowsItsMbufDoesNotEndReception) {
  pool = make_pool(511, RTE_PKTMBUF_HEADROOM + 600);
  port->set_up(pool.get(), {.mtu = 576});
  port->start();
  for (const u64 round : {1, 2}) {
    host.send(host.everyone(), datagram(test_type, pattern(2000)));
    port->poll_until("rx_too_long_errors", round);
    rte_mbuf* mbuf = nullptr;
    wait_until("reception to resume", [&] {
      host.send(host.everyone(), datagram(test_type, pattern(576)));
      return rte_eth_rx_burst(port->id(), 0, &mbuf, 1) == 1;
    });
    EXPECT_EQ(bytes_of(mbuf), broadcast_frame(pattern(576)));
    rte_pktmbuf_free(mbuf);
    host.send(host.everyone(), datagram(test_type, pattern(1)));
    while (port->receive() != broadcast_frame(pattern(1))) continue;
  }
}

TEST_F(Stopped, ReceivesIntoChains) {
  constexpr u32 room = 512;
  pool = make_pool(511, RTE_PKTMBUF_HEADROOM + room);
  port->set_up(pool.get(), {.mtu = 2044, .receive_offloads = RTE_ETH_RX_OFFLOAD_SCATTER});
  port->start();
  introduce(host);
  for (u32 round = 0; round < 8; ++round) {
    for (const u32 size : {0, 498, 499, 1010, 1011, 2044}) {
      host.send(host.everyone(), datagram(test_type, pattern(size, round)));
      rte_mbuf* const mbuf = port->receive_mbuf();
      EXPECT_EQ(bytes_of(mbuf), broadcast_frame(pattern(size, round)));
      EXPECT_EQ(mbuf->nb_segs, divide_up(RTE_ETHER_HDR_LEN + size, room));
      port->send(mbuf);
      EXPECT_EQ(host.receive().datagram, datagram(test_type, pattern(size, round)));
    }
  }
}

/// Under `stepped` the card moves only when it is told to, so the test can act between the driver and the
/// card.
class ZeroCopy : public Quiet {
 protected:
  ZeroCopy() {
    port.set_up(pool.get());
    port.start();
  }

  void run_cards() const { device.model()->advance(std::chrono::milliseconds{1}); }

  Pool pool = make_pool();
  DpdkPort port{"device=" + model() + ",cable=copy,stepped"};
  Device device = Device::open(model() + ",cable=copy,stepped");
  Host host{device};
};

TEST_F(ZeroCopy, TheCardReadsTheMbufs) {
  for (const std::size_t segment_size : {2048, 100}) {
    Packet payload = pattern(150);
    rte_mbuf* const mbuf = make_mbuf(pool.get(), frame(unknown_mac, {}, test_type, payload), segment_size);
    rte_mbuf* const last = rte_pktmbuf_lastseg(mbuf);
    port.send(mbuf);
    frame_in(last)[last->data_len - 1] = ++payload.back();
    run_cards();
    EXPECT_EQ(host.receive().datagram, datagram(test_type, payload));
  }
}

TEST_F(ZeroCopy, TheCardWritesTheMbufs) {
  const Packet payload = pattern(150);
  host.send(host.everyone(), datagram(test_type, payload));
  run_cards();
  const ConstBytes memory = memory_of(*pool);
  const auto found = std::ranges::search(memory, payload);
  rte_mbuf* const mbuf = port.receive_mbuf();
  EXPECT_EQ(frame_in(mbuf) + RTE_ETHER_HDR_LEN, std::to_address(found.begin()));
  rte_pktmbuf_free(mbuf);
}

}  // namespace
}  // namespace barehca::ethdev::test
