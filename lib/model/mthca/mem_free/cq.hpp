#pragma once

#include "lib/model/mthca/completion_queue.hpp"
#include "lib/model/mthca/mem_free/records.hpp"

namespace barehca::model::mthca::mem_free {

/// A CQ whose consumer index and arming are in doorbell records.
class Cq final : public CompletionQueue {
 public:
  Cq(Hca& hca, UarContexts& records, u32 number, const Image<Cqc>& context);

  void arm(const Image<CqDoorbell>& doorbell);

  /// Arms as the record says, if no doorbell has said the same.
  void recover_lost_doorbell();

 private:
  bool refresh_consumer() override;
  [[nodiscard]] u32 index_of(u32 count) const override { return count; }
  void on_event(EventQueue* /*queue*/) override { spent_sequence_ = armed_sequence_; }
  void on_error(const Image<Eqe>& event) override;

  void check_arm_record(const Image<CqDoorbell>& doorbell) const;

  Record consumer_record_;
  Record arm_record_;
  Image<CqDoorbell> last_doorbell_;
  u32 armed_sequence_ = 0;
  std::optional<u32> spent_sequence_;  // of the arming that raised the last event
};

}  // namespace barehca::model::mthca::mem_free
