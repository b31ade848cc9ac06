#pragma once

#include "lib/model/mthca/mem_free/records.hpp"
#include "lib/model/mthca/mem_free/registers.hpp"

namespace barehca::model::mthca::mem_free {

/// The card has no memory of its own: firmware and contexts live in pages that the host lends.
class MemFree final : public Mode {
 public:
  explicit MemFree(Firmware& firmware);

  [[nodiscard]] std::span<const CommandEntry> commands() const override;
  void before_command() override;
  [[nodiscard]] const Conventions& conventions() const override { return conventions_; }
  ContextMemory& context_memory() override { return icm_; }
  ModeRegisters& registers() override { return registers_; }
  Bytes own_memory(u64 /*address*/, u64 /*length*/) override { return {}; }

  std::shared_ptr<EventQueue> make_eq(Hca& hca, const Command& command) override;
  std::shared_ptr<CompletionQueue> make_cq(Hca& hca, const Command& command) override;
  std::shared_ptr<SharedReceiveQueue> make_srq(Hca& hca, const Command& command) override;
  std::unique_ptr<QpRings> make_rings(Hca& hca, u32 qpn, const Image<Qpc>& context) override;
  bool load_address_vector(Hca& /*hca*/, u32 /*pd*/, Image<UdSegment>& /*segment*/) override { return true; }

 private:
  void describe_firmware(Command& command);
  void describe_adapter(Command& command);
  void map_firmware_area(Command& command);
  void run(Command& command);
  void set_icm_size(Command& command);
  void map_auxiliary_area(Command& command);
  void map_icm(Command& command);
  void open_hca(Command& command);
  void unmap_icm(Command& command);
  void unmap_auxiliary_area(Command& command);
  void unmap_firmware_area(Command& command);

  [[nodiscard]] u64 auxiliary_pages() const;

  Firmware& firmware_;
  const Chip& chip_;
  Conventions conventions_;
  LentPages lent_;
  PrivateArea firmware_area_;
  PrivateArea auxiliary_area_;
  IcmMap icm_;
  UarContexts records_;
  Registers registers_;
};

}  // namespace barehca::model::mthca::mem_free
