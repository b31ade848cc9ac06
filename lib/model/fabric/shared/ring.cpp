#include "lib/model/fabric/shared/ring.hpp"

namespace barehca::model::fabric {
namespace {

struct RecordHeader {
  u64 length;
  Instant sent;
};

constexpr u32 record_size(u64 length) {
  return static_cast<u32>(round_up(sizeof(RecordHeader) + length, cache_line));
}

static_assert(Ring::capacity + record_size(wire::max_packet_size) <= sizeof(Ring::Storage));

}  // namespace

bool Ring::has_room(u32 position, u32 size) const {
  return position - cursors_.read.load(std::memory_order_acquire) <= capacity - size;
}

u8* Ring::record_at(u32 position) const { return &storage_[position % capacity]; }

bool Ring::push(ConstBytes packet, Instant sent) {
  const u32 position = cursors_.written.load(std::memory_order_relaxed);
  const u32 size = record_size(packet.size());
  if (!has_room(position, size)) {
    // The reader exchanges this word too, so either it sees the wish or we see the room that it made.
    cursors_.writer_waits.exchange(1);
    if (!has_room(position, size)) return false;
  }
  u8* const record = record_at(position);
  store(record, RecordHeader{packet.size(), sent});
  std::memcpy(record + sizeof(RecordHeader), packet.data(), packet.size());
  cursors_.written.store(position + size, std::memory_order_release);
  return true;
}

Ring::Arrival Ring::pop(u32& position, u32 end, PacketBuffer& copy) const {
  const u8* const record = record_at(position);
  const auto header = load<RecordHeader>(record);
  std::atomic_signal_fence(std::memory_order_seq_cst);  // the length that is checked is the one that is used
  const u32 filled = end - position;
  if (filled > capacity || header.length < wire::lrh_size || header.length > copy.size() ||
      record_size(header.length) > filled) {
    position = end;
    return {};
  }
  std::memcpy(copy.data(), record + sizeof header, header.length);
  position += record_size(header.length);
  return {{copy.data(), header.length}, header.sent};
}

}  // namespace barehca::model::fabric
