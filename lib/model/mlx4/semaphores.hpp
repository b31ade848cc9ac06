#pragma once

#include "lib/model/core/card.hpp"

namespace barehca::model::mlx4 {

/// The two hardware semaphores. A read that gives 0 takes one, and writing 0 releases it.
class Semaphores : Immovable {
 public:
  Semaphores(Card& card, Random& random);

  u32 read_ownership();
  void release_ownership();
  u32 read_flash();
  void release_flash();

  /// Each reports what the driver should have done before.
  void check_register_access(u64 offset);
  void check_command();
  void check_reset();

  void reset(bool keep_owner);

 private:
  Card& card_;
  Random& random_;
  Instant quiet_until_;  // not a timer, which a busy host may fire late
  bool owned_ = false;
  bool warned_unowned_ = false;
  bool flash_taken_ = false;
  u32 flash_busy_reads_ = 0;  // as while firmware reads its flash
};

}  // namespace barehca::model::mlx4
