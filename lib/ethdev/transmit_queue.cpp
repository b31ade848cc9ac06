#include "lib/ethdev/transmit_queue.hpp"

#include <algorithm>

#include "lib/ethdev/resolution.hpp"

namespace barehca::ethdev {
namespace {

/// Where a datagram begins in a frame, once the IPoIB header has replaced the end of the Ethernet one.
constexpr u32 datagram_offset = ethernet_header_size - ipoib::header_size;

constexpr u64 ends_batch = 1;

/// It is in one piece, and nothing else refers to its buffer.
bool is_ours_alone(const rte_mbuf& mbuf) {
  static_assert(offsetof(rte_mbuf, nb_segs) == offsetof(rte_mbuf, refcnt) + sizeof(u16));
  constexpr u32 one_reference_one_segment = 0x0001'0001;
  return load<u32>(reinterpret_cast<const u8*>(&mbuf) + offsetof(rte_mbuf, refcnt)) ==
             one_reference_one_segment &&
         RTE_MBUF_DIRECT(&mbuf);
}

}  // namespace

class TransmitQueue::GatherList {
 public:
  [[nodiscard]] bool is_full() const { return count_ == slices_.size(); }
  void add(const Slice& slice) { slices_[count_++] = slice; }

  [[nodiscard]] Request request(const Destination& to) const {
    return {.id = ends_batch, .local = slices_.data(), .local_count = count_, .destination = to};
  }

 private:
  std::array<Slice, 1 + most_segments> slices_;
  u32 count_ = 0;
};

TransmitQueue::TransmitQueue(const QueueContext& context, Counters<Sent>& counters, u32 depth)
    : context_{context},
      counters_{counters},
      depth_{depth},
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
  const QpSizes sizes{.send_depth = depth_, .receive_depth = 0, .gather = 1 + most_segments};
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

void TransmitQueue::add_batch(std::span<rte_mbuf* const> frames, u64 bytes, rte_mempool* pool) noexcept {
  std::ranges::copy(frames, &mbufs_[slot_of(posted_)]);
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
  std::array<Completion, batch_size> completions;
  const u64 freed_before = freed_;
  for (const Completion& completion : std::span{completions}.first(cq_.poll(completions))) {
    if (!completion.ok()) counters_.add(Sent::card_errors);
    if (completion.id != ends_batch) continue;
    rte_mempool* const pool = batches_[slot_of(freed_)].pool;
    const auto frames = take_oldest_batch();
    if (pool != nullptr) {
      rte_mempool_put_bulk(pool, reinterpret_cast<void**>(frames.data()), static_cast<u32>(frames.size()));
    } else {
      rte_pktmbuf_free_bulk(frames.data(), static_cast<u32>(frames.size()));
    }
  }
  return static_cast<u32>(freed_ - freed_before);
}

/// The requests are alike and have room, so the queue pair takes all or none.
void TransmitQueue::post_staged(rte_mbuf** frames, u32 count, u64 bytes, rte_mempool* pool) noexcept {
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

/// The usual case: each frame becomes a datagram where it lies. Returns how many could, from the first on.
u32 TransmitQueue::send_in_place(rte_mbuf** frames, u32 most) noexcept {
  constexpr u32 shortest = ethernet_header_size + resolution_prefix;
  constexpr Mac no_mac{~u64{0}};
  const Range range = context_.memory.find(address_of(frames[0]));
  if (range.pool == nullptr) return 0;
  const u32 longest = ethernet_header_size + context_.routes.mtu();

  Mac routed = no_mac;
  Destination to;
  u64 bytes = 0;
  u32 count = 0;
  for (; count < most; ++count) {
    const rte_mbuf& mbuf = *frames[count];
    u8* const frame = rte_pktmbuf_mtod(&mbuf, u8*);
    const u32 size = mbuf.data_len;
    if (!range.holds(address_of(&mbuf)) || !is_ours_alone(mbuf) || size - shortest > longest - shortest)
      break;
    const u16 type = type_of(frame);
    if (may_resolve(type, frame + ethernet_header_size)) break;
    if (const Mac mac = destination_of(frame); mac != routed) [[unlikely]] {
      to = context_.routes.destination({frame, size});
      if (to.vector == nullptr) break;
      routed = is_multicast(mac) && mac != broadcast_mac ? no_mac : mac;  // its group is in the IP header
    }
    ipoib::write_header(frame + datagram_offset, type);
    staged_[count].from = {address_of(frame + datagram_offset), size - datagram_offset, range.key};
    staged_[count].to = to;
    bytes += size;
  }
  if (count > 0) post_staged(frames, count, bytes, range.pool);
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
    if (list.is_full()) return Sent::too_many_segments;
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

void TransmitQueue::send_gathered(rte_mbuf* frame) noexcept {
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
    if (sent == 0) send_gathered(frames[done++]);
    done += sent;
  }
  return static_cast<u16>(taken);
}

}  // namespace barehca::ethdev
