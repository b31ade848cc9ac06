#pragma once

#include "lib/model/core/rules.hpp"

namespace barehca::model {

/// The rules of registers, objects and rings that hold alike in every family, whatever their layouts.
struct HcaRules {
  Rule special_config{"config.special-word", Severity::violation,
                      "configuration words 0x58 and 0x5c are never read or written"};
  Rule reset_silence{"reset.silence", Severity::violation,
                     "after a write to the reset register the card is left alone for a second"};
  Rule unknown_register{"register.unknown", Severity::violation,
                        "only the registers that the card has are accessed, at their own width"};
  Rule table_layout{"table.layout", Severity::violation,
                    "the tables of INIT_HCA lie within ICM, aligned to their size and apart, with room for "
                    "the reserved entries and no more than the card supports"};

  Rule object_reserved{"object.reserved", Severity::violation,
                       "reserved QPs, CQs, SRQs, EQs, MPTs, PDs and UAR pages are left to firmware"};
  Rule object_state{
      "object.state", Severity::violation,
      "an object is created in a free table entry, and named by its whole number while it lives"};
  Rule object_in_use{"object.in-use", Severity::violation,
                     "a CQ, SRQ or EQ is destroyed only after all that uses it"};
  Rule object_leaked{"object.leaked", Severity::warning, "every object is destroyed before CLOSE_HCA"};
  Rule context_field{"context.field", Severity::violation,
                     "each field of a context holds a value that the card supports"};

  Rule mpt_key{
      "mpt.key", Severity::violation,
      "an MPT holds its key in index form, and the command names it by the table's index bits alone"};
  Rule mpt_physical{"mpt.physical-remote", Severity::violation,
                    "a region without translation allows no remote access, since it reaches ICM too"};
  Rule mtt_entry{"mtt.entry", Severity::violation,
                 "each MTT entry of a region is present and aligned to the region's page size"};
  Rule mtt_changed{"mtt.changed", Severity::violation,
                   "a live region's MTT entries change only if SYNC_TPT follows"};

  Rule ring_consumer{
      "ring.consumer", Severity::violation,
      "a consumer index is a free-running count that neither goes back nor passes the producer"};
  Rule ring_overrun{"ring.overrun", Severity::violation,
                    "no more WQEs are outstanding than a ring holds, or than an SRQ holds less one"};

  Rule doorbell_halves{"doorbell.halves", Severity::violation,
                       "a doorbell is one 64-bit store, or two 32-bit stores in order with nothing between"};
  Rule doorbell_object{"doorbell.object", Severity::violation,
                       "a doorbell names a live CQ, or a QP that has reached RTS, by all 24 bits"};
  Rule doorbell_page{"doorbell.page", Severity::violation, "a doorbell is rung on its object's own UAR page"};
  Rule doorbell_arm{"doorbell.arm-command", Severity::violation,
                    "a CQ is armed with command 1 (solicited) or 2 (any)"};

  Rule wqe_size{"wqe.size", Severity::violation,
                "a WQE holds the segments that its opcode needs, and fits both its stride and the largest "
                "descriptor"};
  Rule wqe_opcode{"wqe.opcode", Severity::violation, "a WQE's opcode is one that its transport has"};
  Rule wqe_segments{
      "wqe.segments", Severity::violation,
      "data segments add up to exactly the WQE's size; what the card writes to is never inline, "
      "and is 8 bytes for an atomic"};
  Rule wqe_zero_length{"wqe.zero-length", Severity::violation,
                       "no gather or scatter entry has length 0, which means 2 GiB on related cards"};
  Rule srq_credits{"srq.credits", Severity::violation, "a QP on an SRQ sets invalid credits"};

  Rule static_rate{"path.static-rate", Severity::violation, "a static rate is one that the card supports"};
  Rule eq_overflow{"eq.overflow", Severity::violation,
                   "an EQ's consumer index register is updated before the EQ fills"};
};
inline constexpr HcaRules hca_rules;

}  // namespace barehca::model
