#pragma once

#include "lib/model/core/rules.hpp"

namespace barehca::model::mthca::tavor {

/// What Tavor mode demands in place of the rules of ICM, doorbell records and counters.
struct Rules {
  Rule ddr{"tavor.ddr", Severity::violation,
           "the host uses DDR only between SYS_EN and SYS_DIS, and leaves firmware's part and the context "
           "tables alone"};
  Rule doorbell_command{"tavor.doorbell-command", Severity::violation,
                        "a CQ doorbell consumes, or arms with a parameter of all ones; an EQ doorbell arms, "
                        "disarms a CQ or sets the consumer index"};
  Rule doorbell_link{"tavor.doorbell-link", Severity::violation,
                     "the WQE before a batch links to it with DBD set, and with the address, opcode, size "
                     "and fence of its doorbell"};
  Rule chain_end{"tavor.chain-end", Severity::violation,
                 "the link of a batch's last WQE has size 0, and only a send batch's first link has DBD set"};
  Rule receive_link{
      "tavor.receive-link", Severity::violation,
      "receive links have bit 0 set; within a batch they have DBD too, and a size unless in an SRQ"};
  Rule consumer{"tavor.consumer", Severity::violation,
                "a CQ doorbell counts the entries consumed less 1, an EQ doorbell gives an index within the "
                "ring, and neither passes the producer"};
  Rule disarm{"tavor.disarm", Severity::violation,
              "a CQ is disarmed once for each of its completion events, through the EQ that got the event"};
  Rule vector_pointer{"tavor.vector-pointer", Severity::violation,
                      "a UD WQE points to an address vector that is aligned to 32 bytes, in a readable "
                      "region of the QP's PD"};
};
inline constexpr Rules tavor_rules;

}  // namespace barehca::model::mthca::tavor
