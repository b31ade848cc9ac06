#pragma once

#include "lib/model/firmware/hca_rules.hpp"

namespace barehca::model::mthca {

/// What an InfiniHost demands beyond what the families share.
struct Rules {
  Rule mpt_key_optimisation{"mpt.key-optimisation", Severity::violation,
                            "with Sinai's key optimisation on, bit 23 of a key's index form equals bit 3"};
  Rule mtt_range{"mtt.range", Severity::violation,
                 "an MTT address is an absolute ICM address, in the table and past its reserved entries"};

  Rule ring_geometry{"ring.geometry", Severity::violation,
                     "a ring is within the card's limits, aligned, in one 4 GiB window and apart from its "
                     "QP's other ring, with a stride of at least 64"};
  Rule ring_access{"ring.access", Severity::violation,
                   "a ring lies in a live region of its own PD, with the local right that the card needs"};
  Rule ring_owner{"ring.owner", Severity::violation,
                  "each CQ and EQ slot belongs to the card at creation, and again before the consumer index "
                  "passes it"};

  Rule record_index{"record.index", Severity::violation,
                    "a doorbell record lies in its UAR's context and serves one queue"};
  Rule record_groups{
      "record.groups", Severity::violation,
      "CQ arm and send records lie below all CQ consumer, receive and SRQ records of their UAR"};
  Rule record_tag{"record.tag", Severity::violation,
                  "a doorbell record's second word holds its queue's number and type whenever it is used"};
  Rule record_counter{"record.counter", Severity::violation,
                      "a work queue's record holds a 16-bit count, which is zero when its QP leaves RESET"};

  Rule doorbell_receive{"doorbell.receive", Severity::violation,
                        "receives are announced by their record alone: UAR offset 0x18 is not written"};
  Rule doorbell_counter{"doorbell.counter", Severity::violation,
                        "a send doorbell announces 1 to 255 WQEs, and holds the count of those before them"};
  Rule doorbell_record{"doorbell.record", Severity::violation,
                       "a doorbell's record is written first: the count after the batch, or the same arming"};
  Rule doorbell_link{"doorbell.link", Severity::violation,
                     "a send doorbell repeats the opcode, size and fence of the link to its first WQE"};

  Rule wqe_link{"wqe.link", Severity::violation,
                "each slot of a send or receive ring links to the next at all times; a send link has bit 7 "
                "set once its WQE is posted"};
  Rule wqe_flags{"wqe.flags", Severity::violation,
                 "a send WQE has flag bit 0 set, except on QP0 and QP1, and asks for no checksum or event"};
  Rule wqe_edited{"wqe.edited", Severity::violation,
                  "a send WQE and the link to it are left alone from its doorbell to its completion"};
  Rule wqe_list_end{
      "wqe.list-end", Severity::warning,
      "a scatter list ends, at key 0x100 or with its slot, within the size that its link declares"};
  Rule srq_link{"srq.link", Severity::violation,
                "a posted SRQ WQE links to another slot of its ring, with bit 0 set and size 0"};

  Rule qp_rdb{
      "qp.rdb", Severity::violation,
      "an RC QP's responder slots are an absolute ICM range in the RDB table, shared with no other QP"};
  Rule qp_special{"qp.special", Severity::violation,
                  "QP0 and QP1 are pairs from an even number, one for each port, and they alone use the MLX "
                  "transport"};
  Rule address_vector{"path.address-vector", Severity::violation,
                      "an address vector has its QP's PD and port, message size 3, and a GID index in that "
                      "port's part of the table, or else 2 in the last GID word"};

  Rule eq_interrupt{"eq.interrupt", Severity::violation,
                    "an armed EQ names the INTA pin of QUERY_ADAPTER, or 0x80 plus an MSI-X vector"};
  Rule mad_origin{"mad.origin", Severity::violation,
                  "MAD_IFC is given a received packet's source LID both at offset 0x10e and in the input "
                  "modifier, and does not skip its key checks"};
};
inline constexpr Rules rules;

}  // namespace barehca::model::mthca
