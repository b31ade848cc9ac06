// The two sources of receive WQEs. Neither has a doorbell: the record is read when a message arrives.
#pragma once

#include "lib/model/mthca/mem_free/records.hpp"
#include "lib/model/mthca/mem_free/work_ring.hpp"

namespace barehca::model::mthca::mem_free {

class ReceiveQueue : Immovable {
 public:
  ReceiveQueue(Hca& hca, UarContexts& records, u32 qpn, const Image<Qpc>& context);

  /// `flushing` skips the scatter list, whose memory may be gone.
  bool fetch(transport::ReceiveRequest& request, transport::SegmentList& data, bool flushing);

  [[nodiscard]] const WorkRing& ring() const { return ring_; }
  [[nodiscard]] u16 consumed() const { return consumed_; }

 private:
  [[nodiscard]] u32 declared_units() const;

  Hca& hca_;
  u32 pd_;
  WorkRing ring_;
  Record record_;
  u16 consumed_ = 0;
};

class Srq final : public SharedReceiveQueue {
 public:
  Srq(Hca& hca, UarContexts& records, u32 number, const Image<Srqc>& context);

  bool fetch(transport::ReceiveRequest& request, transport::SegmentList& data) override;

  void arm(const Command& command) override;
  void query(const Command& command) override;
  void close(const Command& command) override;

 private:
  [[nodiscard]] u32 available() const;
  void follow_link();

  Hca& hca_;
  Image<Srqc> context_;
  WorkRing ring_;
  Record record_;
  IcmEntry place_;
  std::optional<u32> next_slot_ = 0;  // nothing after a broken link
  u16 consumed_ = 0;
};

}  // namespace barehca::model::mthca::mem_free
