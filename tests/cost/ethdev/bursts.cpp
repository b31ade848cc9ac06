// The real plug-in, on a stepped model whose doorbells are plain stores. The model runs between the bursts.
#include <valgrind/callgrind.h>

#include <algorithm>

#include "lib/ipoib/arp.hpp"
#include "tests/cost/ethdev/rows.hpp"
#include "tests/cost/harness/support.hpp"
#include "tests/ethdev/dpdk_port.hpp"

namespace barehca::cost::ethdev {
namespace {

using namespace barehca::ethdev::test;

constexpr u32 payload_size = 50;
constexpr u32 pool_size = 1024;
constexpr u16 descriptors = 256;

/// A mempool's store of free objects, whose work is left out of the counts.
struct FreeObjects {
  static inline std::vector<void*> stack;
  static inline bool is_in_region = false;

  /// Tavor mode rings a doorbell for each batch of receives, and one in plain memory would hide the one
  /// before.
  static inline std::function<void()> between_batches;

  static void toggle() {
    if (is_in_region) CALLGRIND_TOGGLE_COLLECT;
  }

  static int put(rte_mempool* /*pool*/, void* const* objects, unsigned count) {
    toggle();
    stack.insert(stack.end(), objects, objects + count);
    toggle();
    return 0;
  }

  static int get(rte_mempool* /*pool*/, void** objects, unsigned count) {
    toggle();
    if (between_batches) between_batches();
    require(stack.size() >= count, "enough mbufs");
    std::copy(stack.end() - count, stack.end(), objects);
    stack.resize(stack.size() - count);
    toggle();
    return 0;
  }

  static Pool make_pool() {
    const rte_mempool_ops operations{
        .name = "uncounted",
        .alloc = [](rte_mempool*) { return 0; },
        .enqueue = put,
        .dequeue = get,
        .get_count = [](const rte_mempool*) { return static_cast<unsigned>(stack.size()); }};
    require(rte_mempool_register_ops(&operations) >= 0, "room for a mempool driver");
    Pool pool{rte_pktmbuf_pool_create_by_ops("pool", pool_size, 0, 0, RTE_MBUF_DEFAULT_BUF_SIZE,
                                             SOCKET_ID_ANY, operations.name)};
    require(pool != nullptr, "a mempool");
    return pool;
  }
};

[[gnu::always_inline]] inline int region(bool counted, const auto& burst) {
  if (!counted) return burst();
  FreeObjects::is_in_region = true;
  CALLGRIND_TOGGLE_COLLECT;
  const int done = burst();
  CALLGRIND_TOGGLE_COLLECT;
  FreeObjects::is_in_region = false;
  return done;
}

class Bench {
 public:
  Bench(const std::string& model, rte_mempool* pool)
      : pool_{pool},
        port_{"device=" + model + ",doorbell=memory"},
        device_{Device::open(model)},
        host_{device_},
        host_mac_{mac_of(host_.address().gid)} {
    port_.set_up(pool, {.descriptors = descriptors, .transmit_offloads = 0});
    FreeObjects::between_batches = [this] { run_cards(); };
    port_.start();
    exchange_addresses();
  }

  ~Bench() { FreeObjects::between_batches = nullptr; }

  void burst(const Row& row, bool counted) {
    if (row.direction == Direction::transmit) return transmit(row.addresses, counted);
    receive(row.addresses == Addresses::unicast, counted);
  }

  void verify() const {
    require(device_.model()->broken_rules().empty() && take_log().empty(),
            "no rule of the card to be broken");
  }

 private:
  void run_cards() const { device_.model()->advance(std::chrono::milliseconds{1}); }

  /// The host asks by ARP, and gets its own packet back with the port as its sender.
  void exchange_addresses() {
    Packet request(ipoib::Arp::size);
    ipoib::write_arp(request.data(), {.sender = host_.address()});
    host_.send(host_.everyone(), datagram(ipoib::type_arp, request));
    run_cards();
    port_.send(port_.receive_mbuf());
    run_cards();
    const Packet answer = host_.receive().datagram;
    to_port_ = host_.way_to(ipoib::parse_arp(ConstBytes{answer}.subspan(ipoib::header_size)).value().sender);
  }

  void transmit(Addresses addresses, bool counted) {
    const auto is_unicast = [&](u32 i) {
      return addresses == Addresses::mixed ? i % 2 == 0 : addresses == Addresses::unicast;
    };
    std::array<rte_mbuf*, burst_size> mbufs{};
    for (u32 i = 0; i < burst_size; ++i) {
      const Mac destination = is_unicast(i) ? host_mac_ : unknown_mac;
      mbufs[i] = make_mbuf(pool_, frame(destination, {}, ipoib::type_ipv4, pattern(payload_size, i)));
    }
    const u16 id = port_.id();
    rte_mbuf** const first = mbufs.data();
    require(region(counted, [=] { return rte_eth_tx_burst(id, 0, first, burst_size); }) == burst_size,
            "a whole burst to be sent");
    run_cards();
    for (u32 i = 0; i < burst_size; ++i) {
      const Host::Arrival arrival = host_.receive();
      require(arrival.datagram == datagram(ipoib::type_ipv4, pattern(payload_size, i)) &&
                  !arrival.group == is_unicast(i),
              "each frame to arrive as it was sent");
    }
    rte_eth_rx_burst(id, 0, first, burst_size);  // drops the port's own broadcasts
    run_cards();
  }

  void receive(bool unicast, bool counted) {
    for (u32 i = 0; i < burst_size; ++i) {
      host_.send(unicast ? to_port_ : host_.everyone(), datagram(ipoib::type_ipv4, pattern(payload_size, i)));
    }
    run_cards();
    std::array<rte_mbuf*, burst_size> mbufs{};
    const u16 id = port_.id();
    rte_mbuf** const first = mbufs.data();
    require(region(counted, [=] { return rte_eth_rx_burst(id, 0, first, burst_size); }) == burst_size,
            "a whole burst to arrive");
    run_cards();
    const Mac destination = unicast ? port_.mac() : broadcast_mac;
    for (u32 i = 0; i < burst_size; ++i) {
      require(bytes_of(mbufs[i]) == frame(destination, host_mac_, ipoib::type_ipv4, pattern(payload_size, i)),
              "each datagram to arrive as it was sent");
    }
    rte_pktmbuf_free_bulk(first, burst_size);
  }

  rte_mempool* pool_;
  DpdkPort port_;
  Device device_;
  Host host_;
  Mac host_mac_;
  Destination to_port_;
};

void count(const std::string& label, const std::function<void()>& burst) {
  CALLGRIND_START_INSTRUMENTATION;
  for (u32 i = 0; i < counted_bursts; ++i) burst();
  CALLGRIND_DUMP_STATS_AT(label.c_str());
  CALLGRIND_STOP_INSTRUMENTATION;
}

/// Most of DPDK's mempool code is inline in its caller, so it can only be left out by counting it alone.
void count_mempool_calls(rte_mempool* pool) {
  std::array<void*, burst_size> objects{};
  void** const first = objects.data();
  const auto cycle = [=](bool counts_get, bool counts_put) {
    succeed(region(counts_get, [=] { return rte_mempool_get_bulk(pool, first, burst_size); }));
    region(counts_put, [=] { return rte_mempool_put_bulk(pool, first, burst_size), 0; });
  };
  cycle(false, false);
  count(mempool_label(Direction::receive), [=] { cycle(true, false); });
  count(mempool_label(Direction::transmit), [=] { cycle(false, true); });
}

}  // namespace

/// The ARP exchange leaves the rings off-centre, so one burst in eight straddles their ends.
void run_counted_bursts() {
  start_eal();
  {
    const Pool pool = FreeObjects::make_pool();
    count_mempool_calls(pool.get());
    for (const Family& family : families) {
      Bench bench{std::string{"model:"} + family.profile + ",stepped,cable=" + family.profile, pool.get()};
      for (const Row& row : rows) {
        for (u32 i = 0; i < 2; ++i) bench.burst(row, false);  // binds symbols, and leaves mbufs to reclaim
        count(label_of(family, row), [&] { bench.burst(row, true); });
      }
      bench.verify();
    }
  }
  succeed(rte_eal_cleanup());
}

}  // namespace barehca::cost::ethdev
