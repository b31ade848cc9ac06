#include "lib/ethdev/receive_queue.hpp"

#include <ethdev_driver.h>

#include <algorithm>

#include "lib/base/fail.hpp"
#include "lib/base/tight_loops.hpp"
#include "lib/ethdev/resolution.hpp"
#include "lib/ipoib/groups.hpp"

namespace barehca::ethdev {
namespace {

constexpr u32 grh_source_offset = 8;
constexpr u32 grh_destination_offset = 24;

/// How every partition's broadcast GID ends, as guid_bytes() gives it.
constexpr u64 broadcast_gid_end = big_endian(u64{0xffff'ffff});

u8* datagram_of(u8* frame) { return frame + ethernet_header_size - datagram_prefix; }

using Words16 [[gnu::vector_size(16)]] = u64;

/// What DPDK lays out to be set in one store: data_off, refcnt, nb_segs and port.
u64 rearm_data_for(u32 data_offset, u16 port) {
  rte_mbuf mbuf{};
  mbuf.data_off = static_cast<u16>(data_offset);
  mbuf.refcnt = mbuf.nb_segs = 1;
  mbuf.port = port;
  return load<u64>(reinterpret_cast<u8*>(&mbuf) + offsetof(rte_mbuf, rearm_data));
}

/// For an mbuf fresh from its pool, whose `next` is null.
[[gnu::always_inline]] inline void fill_in(rte_mbuf& mbuf, u64 rearm_data, u32 size) {
  static_assert(offsetof(rte_mbuf, ol_flags) == offsetof(rte_mbuf, rearm_data) + sizeof rearm_data);
  store(reinterpret_cast<u8*>(&mbuf) + offsetof(rte_mbuf, rearm_data), Words16{rearm_data, 0});
  mbuf.packet_type = RTE_PTYPE_UNKNOWN;
  mbuf.pkt_len = size;
  mbuf.data_len = static_cast<u16>(size);
}

/// The byte before a frame, and then what every broadcast's header begins with.
constexpr u64 broadcast_opening = value_of(broadcast_mac) << 8 | value_of(mac_of_guid(0)) << 56;

/// As write_ethernet_header() with mac_of_guid(), but with no shifts: the GUID ends where the source does.
[[gnu::always_inline]] inline void write_broadcast_header(u8* frame, u64 opening, u64 guid, u16 wire_type) {
  store(frame + type_offset - sizeof guid, guid);
  store(frame - 1, opening);
  store(frame + type_offset, wire_type);
}

/// The status, operation and flags as one number, so that one comparison checks them all.
u32 outcome_of(const Completion& completion) {
  static_assert(offsetof(Completion, vendor_syndrome) == offsetof(Completion, status) + 3);
  return load<u32>(reinterpret_cast<const u8*>(&completion) + offsetof(Completion, status));
}

}  // namespace

ReceiveQueue::ReceiveQueue(const QueueContext& context, Counters<Received>& counters, rte_eth_dev_data& port,
                           rte_mempool* pool, const ReceiveLayout& layout, u32 mbufs)
    : context_{context},
      counters_{counters},
      port_{port},
      layout_{layout},
      rearm_data_{rearm_data_for(layout.data_offset, port.port_id)},
      ring_{context, pool, layout, mbufs},
      cq_{context.device.create_cq({.depth = ring_.depth()})},
      qp_{make_queue_pair()} {}

QueuePair ReceiveQueue::make_queue_pair() const {
  const QpSizes sizes{.send_depth = 1, .receive_depth = ring_.depth(), .scatter = layout_.segments};
  return context_.domain.create_qp(Transport::ud, {.cq = cq_, .port = context_.card_port, .sizes = sizes});
}

void ReceiveQueue::initialise() {
  qkey_.reset();
  context_.initialise(qp_);
}

void ReceiveQueue::start() {
  if (!qp_) qp_ = make_queue_pair();
  initialise();
  health_ = Health::sound;
  if (ring_.refill(qp_) != 0) {
    fail(std::errc::not_enough_memory,
         "the mempool has too few mbufs for the {} of the receive queue; enlarge it, or ask for fewer "
         "descriptors",
         ring_.depth() * layout_.segments);
  }
}

void ReceiveQueue::stop() noexcept {
  while (held_.next_sender()) held_.pass();
  while (rte_mbuf* const frame = held_.release()) context_.free_if_alive(frame);
  take_back(qp_);
  ring_.empty();
}

void ReceiveQueue::tend(u32 qkey) {
  const bool failed = health_ == Health::failed;
  if (failed) {
    qp_.modify({.state = QpState::reset});
    initialise();
  }
  if (!qkey_) {
    qp_.modify({.state = QpState::ready_to_receive, .qkey = qkey});
    qp_.modify({.state = QpState::ready_to_send, .send_psn = 0});
  } else if (qkey_ != qkey) {
    qp_.modify({.qkey = qkey});
  }
  qkey_ = qkey;
  if (failed) health_ = Health::mended;
}

void ReceiveQueue::mark_failed(Status status) noexcept {
  counters_.add(status == Status::local_length_error ? Received::too_long : Received::card_errors);
  health_.store(Health::failed, std::memory_order_release);
}

/// False until the link's thread has mended the queue pair.
[[gnu::cold]] bool ReceiveQueue::recover() noexcept {
  if (health_ == Health::failed) return false;
  ring_.empty();
  health_.store(Health::sound, std::memory_order_relaxed);
  return true;
}

void ReceiveQueue::count(const rte_mbuf& frame) noexcept {
  counters_.add(Received::packets);
  counters_.add(Received::bytes, frame.pkt_len);
}

/// The usual case: one mbuf each, sent to this port or else to the broadcast group, with nothing to
/// translate. Returns how many were so, from the first on.
template <bool broadcast>
[[gnu::noinline]] u32 ReceiveQueue::take_plain(const Completion* completions, u32 most,
                                               rte_mbuf** frames) noexcept {
  const u32 plain = outcome_of({.status = Status::success,
                                .operation = Operation::receive,
                                .flags = broadcast ? CompletionFlags::with_grh : CompletionFlags::none});
  const u32 mtu = context_.routes.mtu();
  const u64 own_guid = context_.routes.own_guid();
  const Mac own_mac = context_.routes.own_mac();
  const std::atomic<Mac>* const senders = context_.routes.senders();
  const u64 frame_offset = layout_.frame_offset;
  const u64 rearm_data = rearm_data_;
  rte_mbuf* const* const mbufs = ring_.oldest();
  u64 opening = broadcast_opening;
  u64 gid_end = broadcast_gid_end;
  if constexpr (broadcast) {
    make_opaque(opening);  // or each use would load the constant again
    make_opaque(gid_end);
  }

  u64 bytes = 0;
  const auto take = [&](u64 i) __attribute__((always_inline)) {
    const Completion& completion = completions[i];
    u64 size = completion.bytes - datagram_prefix;
    make_opaque(size);  // so that one register serves for the payload's and the frame's
    if (outcome_of(completion) != plain || size > mtu) [[unlikely]]
      return false;
    rte_mbuf* const mbuf = mbufs[i];
    u8* const frame = reinterpret_cast<u8*>(mbuf) + frame_offset;
    const u8* const datagram = datagram_of(frame);
    u32 wire_type = load<u16>(datagram + grh_bytes);
    make_opaque(wire_type);  // or it would take a register for each width
    if (may_resolve(wire_type, frame + ethernet_header_size)) [[unlikely]]
      return false;
    if constexpr (broadcast) {
      const u64 guid = guid_bytes(datagram + grh_source_offset);
      if (guid == own_guid || guid_bytes(datagram + grh_destination_offset) != gid_end) [[unlikely]]
        return false;
      write_broadcast_header(frame, opening, guid, static_cast<u16>(wire_type));
    } else {
      const Mac source = senders[value_of(completion.source_lid)].load(std::memory_order_relaxed);
      write_ethernet_header(frame, own_mac, source, static_cast<u16>(wire_type));
    }
    size += ethernet_header_size;
    fill_in(*mbuf, rearm_data, static_cast<u32>(size));
    bytes += size;
    return true;
  };
  const auto count = static_cast<u32>(repeat_while(most, take));
  std::copy_n(mbufs, count, frames);
  ring_.take(count);
  counters_.add(Received::packets, count);
  counters_.add(Received::bytes, bytes);
  return count;
}

/// Links as many of the oldest receive's mbufs as the frame fills, and frees the others.
rte_mbuf* ReceiveQueue::take_chain(u32 frame_size) noexcept {
  const std::span<rte_mbuf*> mbufs{ring_.oldest(), layout_.segments};
  ring_.take(1);
  rte_mbuf* const first = mbufs[0];
  u32 used = 0;
  for (u32 left = frame_size; left > 0; left -= mbufs[used++]->data_len) {
    fill_in(*mbufs[used], rearm_data_, std::min(left, layout_.data_room));
    if (used > 0) mbufs[used - 1]->next = mbufs[used];
  }
  first->nb_segs = static_cast<u16>(used);
  first->pkt_len = frame_size;
  for (rte_mbuf* unused : mbufs.subspan(used)) rte_mbuf_raw_free(unused);
  return first;
}

/// Nothing if the datagram is now a frame, and else why it must be dropped. `sender` is what ARP or
/// discovery tells.
std::optional<Received> ReceiveQueue::make_frame(rte_mbuf& mbuf, const Completion& completion,
                                                 std::optional<ipoib::LinkAddress>& sender) const noexcept {
  const Routes& routes = context_.routes;
  u8* const frame = rte_pktmbuf_mtod(&mbuf, u8*);
  const u8* const datagram = datagram_of(frame);
  Mac destination = routes.own_mac();
  Mac source = routes.senders()[value_of(completion.source_lid)];
  if (has(completion.flags, CompletionFlags::with_grh)) {
    const u64 guid = guid_bytes(datagram + grh_source_offset);
    if (guid == routes.own_guid()) return Received::own_multicast;  // the card loops these back
    source = mac_of_guid(guid);
    const auto gid = load<Gid>(datagram + grh_destination_offset);
    if (ipoib::is_multicast(gid)) destination = mac_of_group(gid);
  }

  const auto type = load_be<u16>(datagram + grh_bytes);
  const Bytes packet{frame + ethernet_header_size, frame + mbuf.data_len};
  if (resolves(type, packet)) {
    const auto translated = mbuf.nb_segs == 1 ? to_ethernet(type, packet) : std::nullopt;
    if (!translated) return Received::malformed;
    mbuf.pkt_len = mbuf.data_len = static_cast<u16>(ethernet_header_size + translated->size);
    sender = translated->sender;
    if (sender) source = mac_of(sender->gid);
  }
  write_ethernet_header(frame, destination, source, big_endian(type));
  return {};
}

/// Null if the frame is dropped or held.
[[gnu::noinline]] rte_mbuf* ReceiveQueue::take_any(const Completion& completion) noexcept {
  const u32 payload = completion.bytes - datagram_prefix;
  const bool fits = payload <= context_.routes.mtu();
  rte_mbuf* const frame = take_chain(ethernet_header_size + (fits ? payload : 0));
  std::optional<ipoib::LinkAddress> sender;
  const Received misfit = completion.bytes < datagram_prefix ? Received::malformed : Received::too_long;
  if (const auto refusal = fits ? make_frame(*frame, completion, sender) : misfit) {
    counters_.add(*refusal);
    rte_pktmbuf_free(frame);
    return nullptr;
  }
  if (sender && !context_.routes.knows(*sender, completion.source_lid)) {
    if (held_.hold(frame, *sender)) return nullptr;
    counters_.add(Received::unresolved);
  }
  count(*frame);
  return frame;
}

/// Returns how many frames they gave.
[[gnu::always_inline]] inline u32 ReceiveQueue::deliver(std::span<const Completion> completions,
                                                        rte_mbuf** frames) noexcept {
  u32 delivered = 0;
  while (!completions.empty()) {
    const Completion& next = completions.front();
    const u32 left = std::min(static_cast<u32>(completions.size()), ring_.before_end());
    u32 plain = 0;
    if (layout_.segments == 1) {
      plain = has(next.flags, CompletionFlags::with_grh) ? take_plain<true>(&next, left, frames + delivered)
                                                         : take_plain<false>(&next, left, frames + delivered);
    }
    if (plain > 0) [[likely]] {
      delivered += plain;
    } else if (!next.ok()) {
      mark_failed(next.status);
      break;
    } else if (rte_mbuf* const frame = take_any(next)) {
      frames[delivered++] = frame;
    }
    completions = completions.subspan(std::max(plain, 1U));
  }
  return delivered;
}

[[gnu::always_inline]] inline u32 ReceiveQueue::release_held(rte_mbuf** frames, u32 most) noexcept {
  u32 released = 0;
  while (rte_mbuf* const frame = released < most ? held_.release() : nullptr) {
    count(*frame);
    frames[released++] = frame;
  }
  return released;
}

u16 ReceiveQueue::receive(rte_mbuf** frames, u16 most) noexcept {
  u32 delivered = release_held(frames, most);
  if (health_ != Health::sound && !recover()) return static_cast<u16>(delivered);
  std::array<Completion, batch_size> completions;
  // Dropped packets count against `most` too, or a flood of them could keep this from returning.
  for (u32 taken = delivered; taken < most;) {
    const u32 wanted = std::min(most - taken, batch_size);
    const auto found = static_cast<u32>(cq_.poll({completions.data(), wanted}));
    delivered += deliver({completions.data(), found}, frames + delivered);
    if (health_.load(std::memory_order_relaxed) != Health::sound) return static_cast<u16>(delivered);
    if (found < wanted) break;
    taken += found;
  }
  if (const u32 lacking = ring_.refill(qp_)) port_.rx_mbuf_alloc_failed += lacking;
  return static_cast<u16>(delivered);
}

}  // namespace barehca::ethdev
