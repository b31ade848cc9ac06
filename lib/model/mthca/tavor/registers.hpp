#pragma once

#include "lib/model/mthca/firmware.hpp"
#include "lib/model/mthca/layout/tavor.hpp"
#include "lib/model/mthca/tavor/ddr.hpp"

namespace barehca::model::mthca::tavor {

/// The cause register, BAR 4, and the send, receive, CQ and EQ doorbells.
class Registers final : public ModeRegisters {
 public:
  Registers(Firmware& firmware, Ddr& ddr) : firmware_{firmware}, card_{firmware.chip().card}, ddr_{ddr} {}

  std::optional<u64> read(u32 bar, u64 offset, u32 width) override;
  bool write(u32 bar, u64 offset, u32 width, u64 value) override;
  bool check_doorbell(u64 offset) override;
  void ring(u32 page, u64 offset, u64 value) override { deliver(page, offset, value, Arrival::rung); }
  void collect(u32 page, Bytes memory) override;

 private:
  enum class Arrival : u8 { rung, found_in_memory };

  [[nodiscard]] u64 causes() const;
  void clear_causes(u64 mask);

  void deliver(u32 page, u64 offset, u64 value, Arrival arrival);
  void deliver(Hca& hca, u32 page, const Image<SendDoorbell>& doorbell, Arrival arrival);
  void deliver(Hca& hca, u32 page, const Image<ReceiveDoorbell>& doorbell, Arrival arrival);
  void deliver(Hca& hca, u32 page, const Image<CqDoorbell>& doorbell, Arrival arrival);
  void deliver(Hca& hca, u32 page, const Image<EqDoorbell>& doorbell);
  void recover_lost_doorbells(Hca& hca, u32 page);

  Firmware& firmware_;
  Card& card_;
  Ddr& ddr_;
};

}  // namespace barehca::model::mthca::tavor
