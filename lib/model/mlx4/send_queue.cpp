#include "lib/model/mlx4/send_queue.hpp"

#include <algorithm>

#include "lib/model/mlx4/hca.hpp"

namespace barehca::model::mlx4 {

SendQueue::SendQueue(Hca& hca, const Buffer& buffer, const WorkRing& ring, bool prefetches)
    : hca_{hca}, buffer_{buffer}, ring_{ring}, prefetches_{prefetches} {
  if (ring.size <= spare_slots()) {
    refuse(hca.card, rules.headroom, "made a send ring of {} WQEs of {} bytes", ring.size, ring.stride);
  }
  for (u32 slot = 0; slot < ring.size; ++slot) {
    const auto word = read_word(ring.offset_of(slot));
    if (!word) throw Refusal{Status::internal_error};
    if ((*word & wqe_header.lap.mask()) == 0) {
      refuse(hca.card, rules.ring_owner, "left send slot {} of {} looking like a WQE", slot, ring.size);
    }
  }
  prefetch();
}

std::optional<u32> SendQueue::read_word(u64 offset) const {
  std::array<u8, sizeof(u32)> word{};
  return buffer_.read(offset, word) ? std::optional{load_be<u32>(word.data())} : std::nullopt;
}

bool SendQueue::is_posted(u32 counter) const {
  const auto word = read_word(ring_.offset_of(counter));
  return word && ((*word & wqe_header.lap.mask()) != 0) == ((counter & ring_.size) != 0);
}

u32 SendQueue::take_posted() {
  const u32 before = posted_;
  while (is_posted(posted_)) {
    if (posted_ - retired_ == ring_.size) {
      hca_.card.report(hca_rules.ring_overrun, "had more sends outstanding than the ring's {}", ring_.size);
      break;
    }
    load(posted_++);
  }
  const u32 outstanding = posted_ - retired_;
  if (outstanding + spare_slots() <= ring_.size) {
    prefetch();
  } else {
    hca_.card.report(rules.headroom, "had {} sends outstanding in a ring of {} WQEs of {} bytes", outstanding,
                     ring_.size, ring_.stride);
  }
  return posted_ - before;
}

void SendQueue::prefetch() {
  if (prefetched_ - posted_ > prefetched_slots()) prefetched_ = posted_;  // the driver has overtaken it
  while (prefetched_ != posted_ + prefetched_slots()) check_stamps(prefetched_++);
}

void SendQueue::check_stamps(u32 counter) const {
  for (u32 block = wqe_block; block < ring_.stride; block += wqe_block) {
    const auto word = read_word(ring_.offset_of(counter) + block);
    // Linux finds a new slot's size in 6 bits of 16-byte units, and so leaves the largest slots zero.
    if (!word || word == stamp || (word == 0 && ring_.stride == WorkRing::largest_stride)) continue;
    return hca_.card.report(rules.stamp, "left {:#010x} at byte {} of the free slot {} after the last send",
                            *word, block, counter - posted_ + 1);
  }
}

std::size_t SendQueue::copy_offset(u32 counter) const { return ring_.offset_of(counter) - ring_.start; }

ConstBytes SendQueue::copy_of(u32 counter) const {
  const u8* copy = &copies_[copy_offset(counter)];
  return {copy, std::size_t{wqe_header.units.read(copy)} * wqe_unit};
}

void SendQueue::load(u32 counter) {
  const std::size_t offset = copy_offset(counter);
  if (copies_.size() <= offset) copies_.resize(offset + ring_.stride);
  const Bytes copy{&copies_[offset], ring_.stride};
  bool usable = buffer_.read(ring_.offset_of(counter), copy.first(WqeHeader::size));
  const u32 bytes = wqe_header.units.read(copy.data()) * wqe_unit;
  if (usable && (bytes == 0 || bytes > ring_.stride)) {
    hca_.card.report(hca_rules.wqe_size, "declared a send WQE of {} bytes where {} fit", bytes, ring_.stride);
    usable = false;
  }
  usable = usable && buffer_.read(ring_.offset_of(counter) + WqeHeader::size,
                                  copy.first(bytes).subspan(WqeHeader::size));
  if (!usable) wqe_header.units.write(copy.data(), 0);
}

void SendQueue::check_blueflame(ConstBytes copy) const {
  const u32 counter = posted_ - 1;
  const ConstBytes wqe = copy_of(counter);
  if (wqe_header.blueflame_counter.read(copy.data()) != static_cast<u16>(counter) ||
      wqe.size() > copy.size() || !std::ranges::equal(wqe, copy.first(wqe.size()))) {
    hca_.card.report(rules.blueflame, "wrote [{}], which differs from WQE {:#x} in the ring",
                     Image<WqeHeader>::from(copy.data()).describe(), static_cast<u16>(counter));
  }
}

std::optional<FetchedWqe> SendQueue::fetch() {
  if (fetched_ == posted_) return {};
  const u32 counter = fetched_++;
  return FetchedWqe{copy_of(counter), static_cast<u16>(counter)};
}

void SendQueue::retire() {
  const u32 counter = retired_++;
  const ConstBytes copy = copy_of(counter);
  std::array<u8, WorkRing::largest_stride> buffer;
  const Bytes now{buffer.data(), copy.size()};
  if (buffer_.read(ring_.offset_of(counter), now) && std::memcmp(now.data(), copy.data(), copy.size()) != 0) {
    hca_.card.report(rules.wqe_edited, "changed WQE {:#x}", static_cast<u16>(counter));
  }
}

}  // namespace barehca::model::mlx4
