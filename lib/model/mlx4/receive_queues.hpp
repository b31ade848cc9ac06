// The two sources of receive WQEs. Neither has a doorbell: the record is read when a message arrives.
// A request's tag is what its CQE will say: the WQE's counter, or for an SRQ its slot.
#pragma once

#include "lib/model/mlx4/layout/contexts.hpp"
#include "lib/model/mlx4/record.hpp"
#include "lib/model/mlx4/work_ring.hpp"
#include "lib/model/transport/work.hpp"

namespace barehca::model::mlx4 {

class ReceiveQueue : Immovable {
 public:
  ReceiveQueue(Hca& hca, const Buffer& buffer, const WorkRing& ring, const Image<Qpc>& context);

  /// `flushing` skips the scatter list, whose memory may be gone.
  bool fetch(transport::ReceiveRequest& request, transport::SegmentList& data, bool flushing);

  [[nodiscard]] u16 consumed() const { return consumed_; }

 private:
  Hca& hca_;
  const Buffer& buffer_;
  WorkRing ring_;
  u32 pd_;
  Record<ReceiveRecord> record_;
  u16 consumed_ = 0;
};

/// A linked list, which the driver extends with each WQE that has completed.
class SharedReceiveQueue : Immovable {
 public:
  SharedReceiveQueue(Hca& hca, u32 number, const Command& command);

  [[nodiscard]] u32 number() const { return number_; }
  [[nodiscard]] u32 pd() const { return context_.get(srqc.pd); }

  bool fetch(transport::ReceiveRequest& request, transport::SegmentList& data);

  void arm(const Command& command);
  void query(const Command& command);
  void close(const Command& command);

 private:
  [[nodiscard]] u32 available() const;
  [[nodiscard]] std::optional<u32> follow_link(u32 slot, ConstBytes wqe) const;

  Hca& hca_;
  u32 number_;
  Image<Srqc> context_;
  ObjectEntries entries_;
  WorkRing ring_;
  Buffer buffer_;
  Record<ReceiveRecord> record_;
  std::optional<u32> next_slot_ = 0;  // nothing after a broken link
  u16 consumed_ = 0;
};

}  // namespace barehca::model::mlx4
