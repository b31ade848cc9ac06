#pragma once

#include "lib/model/mthca/tavor/registers.hpp"

namespace barehca::model::mthca::tavor {

/// The card keeps its firmware and contexts in its own DDR, and learns of all work by doorbells.
class Tavor final : public Mode {
 public:
  explicit Tavor(Firmware& firmware);

  [[nodiscard]] std::span<const CommandEntry> commands() const override;
  void before_command() override {}
  [[nodiscard]] const Conventions& conventions() const override { return conventions_; }
  ContextMemory& context_memory() override { return ddr_; }
  ModeRegisters& registers() override { return registers_; }
  Bytes own_memory(u64 address, u64 length) override { return ddr_.piece(address, length); }

  std::shared_ptr<EventQueue> make_eq(Hca& hca, const Command& command) override;
  std::shared_ptr<CompletionQueue> make_cq(Hca& hca, const Command& command) override;
  std::shared_ptr<SharedReceiveQueue> make_srq(Hca& hca, const Command& command) override;
  std::unique_ptr<QpRings> make_rings(Hca& hca, u32 qpn, const Image<Qpc>& context) override;
  bool load_address_vector(Hca& hca, u32 pd, Image<UdSegment>& segment) override;

 private:
  void enable(Command& command);
  void disable(Command& command);
  void describe_firmware(Command& command);
  void describe_ddr(Command& command);
  void describe_adapter(Command& command);
  void open_hca(Command& command);

  Firmware& firmware_;
  const Chip& chip_;
  Conventions conventions_;
  Ddr ddr_;
  Registers registers_;
};

}  // namespace barehca::model::mthca::tavor
