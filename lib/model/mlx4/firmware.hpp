#pragma once

#include "lib/model/mlx4/hca.hpp"
#include "lib/model/mlx4/ports.hpp"
#include "lib/model/mlx4/toggled_register.hpp"

namespace barehca::model::mlx4 {

/// All that a reset forgets: how far bring-up has come, and the memory lent so far.
class Firmware final : CommandHandler {
 public:
  /// In the order of bring-up.
  enum class Phase : u8 { boot, running, icm_sized, hca_open };

  explicit Firmware(const Chip& chip);

  ToggledRegister& command_register() { return command_register_; }
  Ports& ports() { return ports_; }

  /// Null outside INIT_HCA and CLOSE_HCA.
  Hca* hca() { return hca_.get(); }

  void halt();

  // The steps of bring-up and tear-down.
  void describe_firmware(Command& command);
  void describe_limits(Command& command);
  void describe_adapter(Command& command);
  void map_firmware_area(Command& command);
  void run(Command& command);
  void access_static_config(Command& command);
  void set_icm_size(Command& command);
  void map_auxiliary_area(Command& command);
  void map_icm(Command& command);
  void open_hca(Command& command);
  void describe_hca(Command& command);
  void close_hca(Command& command);
  void unmap_icm(Command& command);
  void unmap_auxiliary_area(Command& command);
  void unmap_firmware_area(Command& command);

 private:
  [[nodiscard]] CommandTraits traits(u16 opcode) const override;
  void execute(Command& command) override;
  bool post_command_event(const Command& command, Status status) override;

  [[nodiscard]] u64 auxiliary_pages() const;
  void require_order(bool in_order, std::string_view otherwise) const;

  Chip chip_;
  Phase phase_ = Phase::boot;
  LentPages lent_;
  PrivateArea firmware_area_;
  PrivateArea auxiliary_area_;
  u64 icm_size_ = 0;
  IcmMap icm_;
  Ports ports_;
  std::unique_ptr<Hca> hca_;
  ToggledRegister command_register_;
};

}  // namespace barehca::model::mlx4
