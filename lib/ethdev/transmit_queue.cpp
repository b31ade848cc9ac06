#include "lib/ethdev/transmit_queue.hpp"

#include <algorithm>

#include "lib/base/tight_loops.hpp"
#include "lib/ethdev/resolution.hpp"

namespace barehca::ethdev {
namespace {

/// Where a datagram begins in a frame, once the IPoIB header has replaced the end of the Ethernet one.
constexpr u32 datagram_offset = ethernet_header_size - ipoib::header_size;

constexpr u64 ends_batch = 1;

/// It is in one piece, and nothing else refers to its buffer.
[[gnu::always_inline]] inline bool is_ours_alone(const rte_mbuf& mbuf) {
  static_assert(offsetof(rte_mbuf, nb_segs) == offsetof(rte_mbuf, refcnt) + sizeof(u16));
  constexpr u32 one_reference_one_segment = 0x0001'0001;
  constexpr u32 top_byte = sizeof mbuf.ol_flags - 1;  // of the flags, which is enough to test
  constexpr u8 attached = (RTE_MBUF_F_INDIRECT | RTE_MBUF_F_EXTERNAL) >> 8 * top_byte;
  static_assert(u64{attached} << 8 * top_byte == (RTE_MBUF_F_INDIRECT | RTE_MBUF_F_EXTERNAL));
  const auto* const bytes = reinterpret_cast<const u8*>(&mbuf);
  return __builtin_expect(load<u32>(bytes + offsetof(rte_mbuf, refcnt)) == one_reference_one_segment, 1) &&
         __builtin_expect((bytes[offsetof(rte_mbuf, ol_flags) + top_byte] & attached) == 0, 1);
}

}  // namespace

class TransmitQueue::GatherList {
 public:
  [[nodiscard]] u32 size() const { return count_; }
  void add(const Slice& slice) { slices_[count_++] = slice; }

  [[nodiscard]] Request request(const Destination& to) const {
    return {.id = ends_batch, .local = slices_.data(), .local_count = count_, .destination = to};
  }

 private:
  std::array<Slice, 1 + most_segments> slices_;
  u32 count_ = 0;
};

/// Makes datagrams of the frames of one range, where they lie.
struct TransmitQueue::Stager {
  static constexpr u32 shortest = ethernet_header_size + resolution_prefix;

  u64 minus_start;  ///< Of the range: adding it takes one instruction less than subtracting the start.
  u64 range_bytes;
  u64 most_extra;  ///< How much longer than the shortest a frame may be.
  u64 datagram_bytes = 0;

  /// False, with the frame as it was, if it cannot be. `route(frame, to)` finds its destination.
  [[gnu::always_inline]] bool stage(const rte_mbuf& mbuf, Datagram& into, auto route) noexcept {
    if (__builtin_expect(address_of(&mbuf) + minus_start >= range_bytes || !is_ours_alone(mbuf), 0))
      return false;
    u64 extra = mbuf.data_len - u64{shortest};
    make_opaque(extra);  // so that one register serves for every length
    if (extra > most_extra) [[unlikely]]
      return false;
    u8* const frame = rte_pktmbuf_mtod(&mbuf, u8*);
    const auto wire_type = load<u16>(frame + type_offset);
    if (may_resolve(wire_type, frame + ethernet_header_size) ||
        !route(ConstBytes{frame, shortest + extra}, into.to)) [[unlikely]]
      return false;
    store<u32>(frame + datagram_offset, wire_type);  // and the IPoIB header's two zeros
    const u64 length = shortest + extra - datagram_offset;
    into.from.address = address_of(frame + datagram_offset);
    into.from.length = static_cast<u32>(length);
    datagram_bytes += length;
    return true;
  }
};

TransmitQueue::TransmitQueue(const QueueContext& context, Counters<Sent>& counters, u32 depth, u32 segments)
    : context_{context},
      counters_{counters},
      depth_{depth},
      segments_{segments},
      slot_mask_{std::bit_ceil(depth) - 1},
      mbufs_(slot_mask_ + batch_size),
      batches_(slot_mask_ + 1),
      scratch_(slot_mask_ + 1),
      scratch_region_{context.domain.register_memory(scratch_, Access::none)},
      cq_{context.device.create_cq({.depth = depth})},
      qp_{make_queue_pair()} {
  staged_.fill({.flags = Flags::unsignalled});
}

QueuePair TransmitQueue::make_queue_pair() const {
  const QpSizes sizes{.send_depth = depth_, .receive_depth = 0, .gather = 1 + segments_};
  return context_.domain.create_qp(Transport::ud, {.cq = cq_, .port = context_.card_port, .sizes = sizes});
}

void TransmitQueue::start() {
  if (!qp_) qp_ = make_queue_pair();
  context_.initialise(qp_);
  qp_.modify({.state = QpState::ready_to_receive});
  qp_.modify({.state = QpState::ready_to_send, .send_psn = 0});
}

void TransmitQueue::stop() noexcept {
  take_back(qp_);
  while (freed_ != posted_) {
    for (rte_mbuf* mbuf : take_oldest_batch()) context_.free_if_alive(mbuf);
  }
}

[[gnu::always_inline]] inline void TransmitQueue::add_batch(std::span<rte_mbuf* const> frames, u64 bytes,
                                                            rte_mempool* pool) noexcept {
  std::copy(frames.begin(), frames.end(), &mbufs_[slot_of(posted_)]);  // the ranges form would be a loop
  batches_[slot_of(posted_)] = {frames.size(), pool};
  posted_ += frames.size();
  counters_.add(Sent::packets, frames.size());
  counters_.add(Sent::bytes, bytes);
}

std::span<rte_mbuf*> TransmitQueue::take_oldest_batch() noexcept {
  const u32 slot = slot_of(freed_);
  freed_ += batches_[slot].size;
  return {&mbufs_[slot], batches_[slot].size};
}

/// Only the last request of a batch is signalled, and only that has an id. The others complete if they fail.
u32 TransmitQueue::reclaim() noexcept {
  const u64 freed_before = freed_;
  for (Completion completion; cq_.poll({&completion, 1}) == 1;) {
    if (!completion.ok()) [[unlikely]]
      counters_.add(Sent::card_errors);
    if (completion.id != ends_batch) continue;
    rte_mempool* const pool = batches_[slot_of(freed_)].pool;
    const auto frames = take_oldest_batch();
    if (pool != nullptr) [[likely]] {
      rte_mempool_put_bulk(pool, reinterpret_cast<void**>(frames.data()), static_cast<u32>(frames.size()));
    } else {
      rte_pktmbuf_free_bulk(frames.data(), static_cast<u32>(frames.size()));
    }
  }
  return static_cast<u32>(freed_ - freed_before);
}

/// The requests are alike and have room, so the queue pair takes all or none.
[[gnu::always_inline]] inline void TransmitQueue::post_staged(rte_mbuf** frames, u32 count, u64 bytes,
                                                              rte_mempool* pool) noexcept {
  Datagram& last = staged_[count - 1];
  last.id = ends_batch;
  last.flags = Flags::none;
  const Posted posted = qp_.post(std::span{staged_}.first(count));
  last.id = 0;
  last.flags = Flags::unsignalled;
  if (!posted) [[unlikely]] {
    counters_.add(Sent::card_errors, count);
    return rte_pktmbuf_free_bulk(frames, count);
  }
  add_batch({frames, count}, bytes, pool);
}

/// Goes on from a frame that may only have lacked a recent route. Returns how many are then staged.
[[gnu::noinline]] u32 TransmitQueue::stage_rest(Stager& stager, rte_mbuf* const* frames, u32 count,
                                                u32 most) noexcept {
  const auto route = [this](ConstBytes frame, Destination& to) {
    return recent_.find_or_learn(context_.routes, frame, to);
  };
  while (count < most && stager.stage(*frames[count], staged_[count], route)) ++count;
  return count;
}

/// The usual case: each frame becomes a datagram where it lies. Returns how many could, from the first on.
[[gnu::noinline]] u32 TransmitQueue::send_in_place(rte_mbuf** frames, u32 most) noexcept {
  const Routes& routes = context_.routes;
  const Range range = context_.memory.find(address_of(frames[0]));
  if (range.pool == nullptr || !routes.link_is_up) [[unlikely]]
    return 0;
  recent_.follow(routes);
  if (staged_[0].from.key != range.key) [[unlikely]] {
    for (Datagram& request : staged_) request.from.key = range.key;
  }

  Stager stager{-range.start, range.bytes, routes.mtu() - resolution_prefix};
  make_opaque(stager.minus_start);
  const auto route = [this](ConstBytes frame, Destination & to) __attribute__((always_inline)) {
    return recent_.find(frame.data(), to);
  };
  auto count = static_cast<u32>(repeat_while(
      most, [&](u64 i)
                __attribute__((always_inline)) { return stager.stage(*frames[i], staged_[i], route); }));
  if (count != most) [[unlikely]] {
    Stager rest = stager;  // a copy, so that the loop above can keep its own in registers
    count = stage_rest(rest, frames, count, most);
    if (count == 0) return 0;
    stager.datagram_bytes = rest.datagram_bytes;
  }
  post_staged(frames, count, stager.datagram_bytes + u64{count} * datagram_offset, range.pool);
  return count;
}

std::optional<Sent> TransmitQueue::gather_payload(const rte_mbuf& frame, GatherList& list) const noexcept {
  u32 header_left = ethernet_header_size;
  u64 total = 0;
  for (const rte_mbuf* segment = &frame; segment != nullptr; segment = segment->next) {
    total += segment->data_len;
    const u32 skipped = std::min<u32>(header_left, segment->data_len);
    header_left -= skipped;
    const u32 size = segment->data_len - skipped;
    if (size == 0) continue;
    const u64 address = address_of(rte_pktmbuf_mtod(segment, u8*) + skipped);
    const Range range = context_.memory.find(address, size);
    if (range.bytes == 0) return Sent::unregistered;
    if (list.size() > segments_) return Sent::too_many_segments;
    list.add({address, size, range.key});
  }
  return total == frame.pkt_len ? std::nullopt : std::optional{Sent::malformed};
}

/// Nothing if it is posted, and else the reason why not. It leaves the frame's bytes as they are.
std::optional<Sent> TransmitQueue::post_gathered(const rte_mbuf& frame) noexcept {
  if (frame.pkt_len < ethernet_header_size) return Sent::malformed;
  if (frame.pkt_len - ethernet_header_size > context_.routes.mtu()) return Sent::too_long;
  Scratch joined;  // for a beginning that lies in several segments
  const u32 head_size = std::min<u32>(frame.pkt_len, joined.size());
  const auto* const head = static_cast<const u8*>(rte_pktmbuf_read(&frame, 0, head_size, joined.data()));
  if (head == nullptr) return Sent::malformed;
  const Destination to = context_.routes.destination({head, head_size});
  if (to.vector == nullptr) return Sent::link_down;

  const u16 type = type_of(head);
  const ConstBytes packet{head + ethernet_header_size, head + head_size};
  const Bytes scratch = scratch_[slot_of(posted_)];
  const u64 scratch_offset = slot_of(posted_) * sizeof(Scratch);
  ipoib::write_header(scratch.data(), type);
  GatherList list;
  if (resolves(type, packet)) {
    const auto size = to_ipoib(type, packet, scratch.subspan(ipoib::header_size), context_.routes);
    if (!size) return Sent::malformed;
    list.add(scratch_region_.slice(scratch_offset, ipoib::header_size + *size));
  } else {
    list.add(scratch_region_.slice(scratch_offset, ipoib::header_size));
    if (const auto refusal = gather_payload(frame, list)) return refusal;
  }
  return qp_.post(list.request(to)) ? std::nullopt : std::optional{Sent::card_errors};
}

[[gnu::noinline]] void TransmitQueue::send_gathered(rte_mbuf* frame) noexcept {
  if (const auto refusal = post_gathered(*frame)) {
    counters_.add(*refusal);
    return rte_pktmbuf_free(frame);
  }
  add_batch({&frame, 1}, frame->pkt_len, nullptr);
}

u16 TransmitQueue::transmit(rte_mbuf** frames, u16 count) noexcept {
  if (posted_ != freed_) reclaim();
  const u32 taken = std::min<u32>(count, depth_ - static_cast<u32>(posted_ - freed_));
  for (u32 done = 0; done < taken;) {
    const u32 sent = send_in_place(frames + done, std::min(taken - done, batch_size));
    if (sent == 0) [[unlikely]]
      send_gathered(frames[done++]);
    done += sent;
  }
  return static_cast<u16>(taken);
}

}  // namespace barehca::ethdev
