// The two sources of receive WQEs. Neither has a doorbell: the record is read when a message arrives.
#pragma once

#include "lib/model/mthca/records.hpp"
#include "lib/model/mthca/work_ring.hpp"

namespace barehca::model::mthca {

class ReceiveQueue : Immovable {
 public:
  ReceiveQueue(Hca& hca, u32 qpn, const Image<Qpc>& context);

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

/// A linked list, which the driver extends with each WQE that has completed.
class SharedReceiveQueue : Immovable {
 public:
  SharedReceiveQueue(Hca& hca, u32 number, const Image<Srqc>& context);

  [[nodiscard]] u32 number() const { return number_; }
  [[nodiscard]] u32 pd() const { return context_.get(srqc.pd); }

  bool fetch(transport::ReceiveRequest& request, transport::SegmentList& data);

  void arm(const Command& command);
  void query(const Command& command);
  void close(const Command& command);

 private:
  [[nodiscard]] u32 available() const;
  void follow_link();

  Hca& hca_;
  u32 number_;
  Image<Srqc> context_;
  WorkRing ring_;
  Record record_;
  IcmEntry place_;
  std::optional<u32> next_slot_ = 0;  // nothing after a broken link
  u16 consumed_ = 0;
};

}  // namespace barehca::model::mthca
