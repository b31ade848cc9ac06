#pragma once

#include "drivers/mthca/geometry.hpp"
#include "drivers/mthca/ring_memory.hpp"
#include "drivers/mthca/table_plan.hpp"

namespace barehca::mthca {

/// What a queue pair is in both modes.
class Qp : public common::Qp {
 protected:
  Qp(common::Core& core, const provider::QpSpec& spec, const CardLimits& limits, const TablePlan& plan);

  /// Adds the UAR, and what else the mode needs. `schedule_queue` is 0 unless it is being set.
  virtual void put_mode_fields(Image<layout::QpMailbox>& mailbox, u32 schedule_queue) const = 0;

  RingMemory memory_;

 private:
  void run_transition(common::Command command, const QpAttributes& attributes, const QpChange& change) final;
  QpAttributes run_query(common::Command command, const QpAttributes& known) final;
  void put_paths(Image<layout::QpMailbox>& mailbox, const QpAttributes& attributes) const;

  u32 rdb_address_;
};

}  // namespace barehca::mthca
