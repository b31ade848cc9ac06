// Moves payloads between packets and registered memory. False means that a key refused some part.
#pragma once

#include "lib/model/transport/front_end.hpp"

namespace barehca::model::transport {

/// Memory as one protection domain sees it.
class Memory {
 public:
  Memory(FrontEnd& front_end, u32 pd) : front_end_{front_end}, pd_{pd} {}

  /// An empty range is always allowed, whatever its key.
  [[nodiscard]] bool allows(const wire::Reth& range, Right right) const;

  [[nodiscard]] bool read(u32 key, u64 address, Right right, Bytes into) const;
  [[nodiscard]] bool write(u32 key, u64 address, Right right, ConstBytes from) const;

  /// The list is long enough for `offset` and the bytes.
  [[nodiscard]] bool gather(const SegmentList& list, u64 offset, Bytes into) const;
  [[nodiscard]] bool scatter(const SegmentList& list, u64 offset, ConstBytes from) const;

 private:
  FrontEnd& front_end_;
  u32 pd_;
};

}  // namespace barehca::model::transport
