#pragma once

#include "lib/model/core/rules.hpp"

namespace barehca::model {

/// The rules of the command interface and of the memory that firmware borrows, alike in every family.
struct FirmwareRules {
  Rule hcr_width{"hcr.width", Severity::violation, "the command register is accessed 32 bits at a time"};
  Rule hcr_busy{"hcr.busy", Severity::violation, "the command register is written only while go is clear"};
  Rule hcr_stale{"hcr.stale-word", Severity::violation,
                 "every command writes all six parameter words, and then the control word"};
  Rule hcr_toggle{"hcr.toggle", Severity::violation,
                  "bit 21 of the control word stays clear: an InfiniHost has no toggle bit"};
  Rule command_unknown{"command.unknown", Severity::violation,
                       "the opcode and its modifier are ones that the model implements"};
  Rule command_order{"command.order", Severity::violation,
                     "commands follow the order of bring-up, and tear-down reverses it"};
  Rule command_parameter{"command.parameter", Severity::violation,
                         "a command's parameters are within what the card reported"};
  Rule command_event{"command.event", Severity::violation,
                     "a command asks for an event only while an EQ takes command events, and no more are "
                     "outstanding than QUERY_FW allows"};
  Rule mailbox_alignment{"mailbox.alignment", Severity::violation,
                         "a mailbox is aligned to 4 KiB, and is not at address 0"};
  Rule mailbox_reused{"mailbox.reused", Severity::violation,
                      "an input mailbox is left alone until its command ends, even after a timeout"};
  Rule reserved_bits{"mailbox.reserved-bits", Severity::violation, "the reserved bits of a mailbox are zero"};
  Rule pages_alignment{"pages.alignment", Severity::violation,
                       "a block of a page list is aligned to its own size, on the bus and in ICM"};
  Rule pages_large{"pages.large-block", Severity::warning,
                   "a block of a page list is at most 256 KiB, the most that Linux allocates at once"};
  Rule pages_overlap{"pages.overlap", Severity::violation, "a host page is lent to the card only once"};
  Rule pages_total{"pages.total", Severity::violation,
                   "the firmware area and the auxiliary area get exactly the pages that the card asked for"};
  Rule pages_zeroed{"pages.not-zeroed", Severity::violation,
                    "pages are zero when lent, except those of doorbell records and EQ contexts"};
  Rule pages_touched{"pages.touched", Severity::violation,
                     "the host writes nothing in lent pages but MTT entries and doorbell records"};
  Rule icm_range{"icm.range", Severity::violation,
                 "ICM is mapped only within the size that SET_ICM_SIZE set, and only once; an idle page of "
                 "doorbell records may be replaced"};
  Rule icm_unmapped{"icm.unmapped", Severity::violation,
                    "ICM is mapped before the card needs it, and only what is mapped is unmapped"};
  Rule icm_in_use{"icm.in-use", Severity::violation,
                  "ICM stays mapped while a live or reserved object lies in it"};
  Rule multicast_members{"multicast.members", Severity::violation,
                         "the members of a multicast entry are packed at its start, each once"};
  Rule multicast_chain{"multicast.chain", Severity::violation,
                       "a group hangs from the bucket that MGID_HASH gave, and a link leads to an overflow "
                       "entry that has been written"};
};
inline constexpr FirmwareRules firmware_rules;

}  // namespace barehca::model
