#include "tests/ethdev/dpdk_port.hpp"

#include <dlfcn.h>
#include <rte_dev.h>
#include <rte_errno.h>

#include <algorithm>
#include <mutex>
#include <utility>

namespace barehca::ethdev::test {
namespace {

std::mutex log_mutex;
std::string log_text;

FILE* open_log() {
  const auto write = [](void* /*cookie*/, const char* text, size_t size) {
    const std::scoped_lock lock{log_mutex};
    log_text.append(text, size);
    return static_cast<ssize_t>(size);
  };
  return fopencookie(nullptr, "w", {.write = write});
}

std::string fresh_name(const std::string& prefix) {
  static u32 count = 0;
  return prefix + std::to_string(count++);
}

}  // namespace

void start_eal() {
  // Not by EAL's -d, which refuses a checkout below a world-writable folder. tests/ethdev/run uses that.
  if (dlopen(BAREHCA_PLUGIN, RTLD_NOW) == nullptr) throw std::runtime_error{dlerror()};
  cpu_set_t cpus{};
  sched_getaffinity(0, sizeof cpus, &cpus);
  static std::vector<std::string> words{
      "test", "--no-huge", "--no-pci", "--no-shconf", "--no-telemetry", "-m256", "--log-level=lib.eal:error"};
  std::vector<char*> arguments(words.size());
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  if (rte_eal_init(static_cast<int>(arguments.size()), arguments.data()) < 0) succeed(-rte_errno);
  sched_setaffinity(0, sizeof cpus, &cpus);  // or every test on the machine would share one core
  rte_openlog_stream(open_log());
}

std::string take_log() {
  const std::scoped_lock lock{log_mutex};
  return std::exchange(log_text, {});
}

void succeed(int result) {
  if (result != 0) throw std::runtime_error{rte_strerror(std::abs(result)) + ("; " + take_log())};
}

Packet frame(const Mac& destination, const Mac& source, u16 type, ConstBytes payload) {
  return Packet{} + destination + source + Packet{static_cast<u8>(type >> 8), static_cast<u8>(type)} +
         payload;
}

Packet bytes_of(const rte_mbuf* mbuf) {
  Packet bytes;
  for (; mbuf != nullptr; mbuf = mbuf->next)
    bytes = bytes + ConstBytes{rte_pktmbuf_mtod(mbuf, u8*), mbuf->data_len};
  return bytes;
}

Pool make_pool(u32 mbufs, u16 buffer_size) {
  Pool pool{rte_pktmbuf_pool_create(fresh_name("pool").c_str(), mbufs, 0, 0, buffer_size, SOCKET_ID_ANY)};
  if (!pool) succeed(-rte_errno);
  return pool;
}

ConstBytes memory_of(const rte_mempool& pool) {
  if (pool.nb_mem_chunks != 1) throw std::runtime_error{"the pool is in several pieces"};
  const rte_mempool_memhdr* const chunk = STAILQ_FIRST(&pool.mem_list);
  return {static_cast<const u8*>(chunk->addr), chunk->len};
}

rte_mbuf* make_mbuf(rte_mempool* pool, ConstBytes bytes, std::size_t segment_size) {
  rte_mbuf* const mbuf = rte_pktmbuf_alloc(pool);
  if (mbuf == nullptr) succeed(-ENOBUFS);
  const ConstBytes piece = bytes.first(std::min(bytes.size(), segment_size));
  std::ranges::copy(piece, rte_pktmbuf_append(mbuf, static_cast<u16>(piece.size())));
  if (piece.size() < bytes.size()) {
    succeed(rte_pktmbuf_chain(mbuf, make_mbuf(pool, bytes.subspan(piece.size()), segment_size)));
  }
  return mbuf;
}

DpdkPort::DpdkPort(const std::string& arguments) : name_{fresh_name("net_barehca")} {
  succeed(rte_eal_hotplug_add("vdev", name_.c_str(), arguments.c_str()));
  succeed(rte_eth_dev_get_port_by_name(name_.c_str(), &id_));
}

DpdkPort::~DpdkPort() { rte_eal_hotplug_remove("vdev", name_.c_str()); }

void DpdkPort::set_up(rte_mempool* pool, const PortSettings& settings) const {
  rte_eth_conf configuration{};
  configuration.rxmode.mtu = settings.mtu;
  configuration.rxmode.offloads = settings.receive_offloads;
  configuration.txmode.offloads = settings.transmit_offloads;
  configuration.intr_conf.lsc = settings.link_interrupts;
  succeed(rte_eth_dev_configure(id_, 1, settings.transmit_queues, &configuration));
  succeed(rte_eth_rx_queue_setup(id_, 0, settings.descriptors, 0, nullptr, pool));
  for (u16 queue = 0; queue < settings.transmit_queues; ++queue) {
    succeed(rte_eth_tx_queue_setup(id_, queue, settings.descriptors, 0, nullptr));
  }
}

void DpdkPort::start() const {
  succeed(rte_eth_dev_start(id_));
  wait_until("the link", [&] { return link().link_status == RTE_ETH_LINK_UP; });
  take_log();  // on a busy machine the start says that the link is late
}

Mac DpdkPort::mac() const {
  rte_ether_addr address{};
  succeed(rte_eth_macaddr_get(id_, &address));
  return std::to_array(address.addr_bytes);
}

rte_eth_link DpdkPort::link() const {
  rte_eth_link link{};
  succeed(rte_eth_link_get_nowait(id_, &link));
  return link;
}

rte_eth_dev_info DpdkPort::info() const {
  rte_eth_dev_info info{};
  succeed(rte_eth_dev_info_get(id_, &info));
  return info;
}

rte_eth_stats DpdkPort::stats() const {
  rte_eth_stats stats{};
  succeed(rte_eth_stats_get(id_, &stats));
  return stats;
}

u64 DpdkPort::xstat(const char* name) const {
  u64 number = 0;
  u64 value = 0;
  succeed(rte_eth_xstats_get_id_by_name(id_, name, &number));
  succeed(rte_eth_xstats_get_by_id(id_, &number, &value, 1) - 1);
  return value;
}

void DpdkPort::send(rte_mbuf* mbuf, u16 queue) const {
  wait_until("room to send", [&] { return rte_eth_tx_burst(id_, queue, &mbuf, 1) == 1; });
}

rte_mbuf* DpdkPort::receive_mbuf() const {
  rte_mbuf* mbuf = nullptr;
  wait_until("a frame", [&] { return rte_eth_rx_burst(id_, 0, &mbuf, 1) == 1; });
  return mbuf;
}

Packet DpdkPort::receive() const {
  rte_mbuf* const mbuf = receive_mbuf();
  Packet bytes = bytes_of(mbuf);
  if (bytes.size() != mbuf->pkt_len)
    throw std::runtime_error{"an mbuf's pkt_len is not that of its segments"};
  rte_pktmbuf_free(mbuf);
  return bytes;
}

void DpdkPort::poll_until(const char* name, u64 value) const {
  wait_until(name, [&] {
    rte_mbuf* mbuf = nullptr;
    if (rte_eth_rx_burst(id_, 0, &mbuf, 1) != 0)
      throw std::runtime_error{"a frame came that should not have"};
    return xstat(name) == value;
  });
}

}  // namespace barehca::ethdev::test
