// What both modes do with a card once INIT_HCA has run.
#pragma once

#include "drivers/common/objects/core.hpp"
#include "drivers/mthca/layout/contexts.hpp"
#include "drivers/mthca/layout/rings.hpp"
#include "drivers/mthca/table_plan.hpp"

namespace barehca::mthca {

common::FamilyTraits traits_with(std::span<const common::Rate> rates);

/// SW2HW_MPT, in which the translation entries have an absolute address.
class Translation : public common::Translation {
 protected:
  Translation(common::Firmware& firmware, const CardLimits& limits, const TablePlan& plan,
              common::IcmTable* mtts, common::IcmTable* mpts, u32 key_bits = 32)
      : common::Translation{firmware, limits, plan.counts, mtts, mpts, key_bits}, mtt_table_{plan.mtt} {}

  const common::Table mtt_table_;

 private:
  void enable(u32 index, u32 in_table, u32 pd, const provider::RegionSpec& spec,
              const common::PageTable& pages) final;
};

/// Tells the card which numbers QP0 and QP1 have, while this lives.
class SpecialNumbers {
 public:
  explicit SpecialNumbers(common::Core& core);

 private:
  common::Entered smi_;
  common::Entered gsi_;
};

/// What both modes put in the EQ's context.
Image<layout::EqContext> eq_context_for(u32 entries, Key key, bool interrupts);

Image<layout::AddressVector> vector_for(const common::Core& core, u32 pd, u8 port, const Address& address);
DeviceInfo describe(const CardLimits& limits, const common::FirmwareVersion& version);
void open_port(common::Firmware& firmware, const CardLimits& limits, u8 port);

}  // namespace barehca::mthca
