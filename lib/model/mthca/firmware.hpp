#pragma once

#include "lib/model/firmware/command_register.hpp"
#include "lib/model/mthca/hca.hpp"

namespace barehca::model::mthca {

/// All that a reset forgets: how far bring-up has come, and what the mode has set up so far.
class Firmware final : CommandHandler {
 public:
  /// In the order of bring-up. Tavor mode has no ICM to size.
  enum class Phase : u8 { boot, running, icm_sized, hca_open };

  explicit Firmware(const Chip& chip);

  [[nodiscard]] const Chip& chip() const { return chip_; }
  CommandRegister& command_register() { return command_register_; }
  Mode& mode() { return *mode_; }

  /// Null outside INIT_HCA and CLOSE_HCA.
  Hca* hca() { return hca_.get(); }

  void halt();
  [[nodiscard]] bool is_halted() const { return halted_; }

  [[nodiscard]] Phase phase() const { return hca_ ? Phase::hca_open : closed_phase_; }
  void enter(Phase phase) { closed_phase_ = phase; }
  void require_order(bool in_order, std::string_view otherwise) const;

  void open_hca(const Image<InitHca>& request, const Tables& tables);
  void close_hca();

 private:
  [[nodiscard]] CommandTraits traits(u16 opcode) const override;
  void execute(Command& command) override;
  bool post_command_event(const Command& command, Status status) override;

  Chip chip_;
  Phase closed_phase_ = Phase::boot;
  bool halted_ = false;
  std::unique_ptr<Mode> mode_;
  std::unique_ptr<Hca> hca_;
  CommandRegister command_register_;
};

}  // namespace barehca::model::mthca
