#pragma once

#include "lib/model/mthca/firmware.hpp"

namespace barehca::model::mthca::mem_free {

/// The two EQ registers that QUERY_FW names, and the send and CQ doorbells.
class Registers final : public ModeRegisters {
 public:
  explicit Registers(Firmware& firmware) : firmware_{firmware}, card_{firmware.chip().card} {}

  std::optional<u64> read(u32 /*bar*/, u64 /*offset*/, u32 /*width*/) override { return {}; }
  bool write(u32 bar, u64 offset, u32 width, u64 value) override;
  bool check_doorbell(u64 offset) override;
  void ring(u32 page, u64 offset, u64 value) override;
  void collect(u32 page, Bytes memory) override;

 private:
  /// Null after a report.
  QueuePair* qp_to_ring(u32 number, u32 page);

  Firmware& firmware_;
  Card& card_;
};

}  // namespace barehca::model::mthca::mem_free
