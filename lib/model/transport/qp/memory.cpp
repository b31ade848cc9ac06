#include "lib/model/transport/qp/memory.hpp"

#include <algorithm>
#include <atomic>

namespace barehca::model::transport {
namespace {

/// Calls `move(segment, offset in it, its share of bytes)` for the segments that `bytes` covers.
template <class Span, class Move>
bool for_each_part(const SegmentList& list, u64 offset, Span bytes, Move move) {
  for (const Segment& segment : list.segments) {
    if (bytes.empty()) break;
    if (offset >= segment.length) {
      offset -= segment.length;
      continue;
    }
    const Span part = bytes.first(std::min<u64>(bytes.size(), segment.length - offset));
    if (!move(segment, offset, part)) return false;
    bytes = bytes.subspan(part.size());
    offset = 0;
  }
  return true;
}

}  // namespace

bool Memory::allows(const wire::Reth& range, Right right) const {
  return range.length == 0 || !front_end_.reach({range.key, pd_, range.address, range.length, right}).empty();
}

bool Memory::read(u32 key, u64 address, Right right, Bytes into) const {
  for (std::size_t done = 0; done < into.size();) {
    const Bytes piece = front_end_.reach({key, pd_, address + done, into.size() - done, right});
    if (piece.empty()) return false;
    const std::size_t count = std::min(piece.size(), into.size() - done);
    std::memcpy(&into[done], piece.data(), count);
    done += count;
  }
  return true;
}

bool Memory::write(u32 key, u64 address, Right right, ConstBytes from) const {
  for (std::size_t done = 0; done < from.size();) {
    const Bytes piece = front_end_.reach({key, pd_, address + done, from.size() - done, right});
    if (piece.empty()) return false;
    // Programs poll the last byte of an RDMA write, because cards write it last; memcpy() need not.
    const std::size_t last = std::min(piece.size(), from.size() - done) - 1;
    std::memcpy(piece.data(), &from[done], last);
    std::atomic_ref{piece[last]}.store(from[done + last], std::memory_order_release);
    done += last + 1;
  }
  return true;
}

bool Memory::gather(const SegmentList& list, u64 offset, Bytes into) const {
  return for_each_part(list, offset, into, [&](const Segment& segment, u64 within, Bytes part) {
    if (!segment.is_inline) return read(segment.key, segment.address + within, Right::local_read, part);
    std::memcpy(part.data(), &list.inline_bytes[segment.address + within], part.size());
    return true;
  });
}

bool Memory::scatter(const SegmentList& list, u64 offset, ConstBytes from) const {
  return for_each_part(list, offset, from, [&](const Segment& segment, u64 within, ConstBytes part) {
    return !segment.is_inline && write(segment.key, segment.address + within, Right::local_write, part);
  });
}

}  // namespace barehca::model::transport
