#pragma once

#include "lib/model/core/rules.hpp"

namespace barehca::model::mthca {

struct Rules {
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
  Rule mpt_key_optimisation{"mpt.key-optimisation", Severity::violation,
                            "with Sinai's key optimisation on, bit 23 of a key's index form equals bit 3"};
  Rule mpt_physical{"mpt.physical-remote", Severity::violation,
                    "a region without translation allows no remote access, since it reaches ICM too"};
  Rule mtt_range{"mtt.range", Severity::violation,
                 "an MTT address is an absolute ICM address, in the table and past its reserved entries"};
  Rule mtt_entry{"mtt.entry", Severity::violation,
                 "each MTT entry of a region is present and aligned to the region's page size"};
  Rule mtt_changed{"mtt.changed", Severity::violation,
                   "a live region's MTT entries change only if SYNC_TPT follows"};

  Rule ring_geometry{"ring.geometry", Severity::violation,
                     "a ring is within the card's limits, aligned, in one 4 GiB window and apart from its "
                     "QP's other ring, with a stride of at least 64"};
  Rule ring_access{"ring.access", Severity::violation,
                   "a ring lies in a live region of its own PD, with the local right that the card needs"};
  Rule ring_owner{"ring.owner", Severity::violation,
                  "each CQ and EQ slot belongs to the card at creation, and again before the consumer index "
                  "passes it"};
  Rule ring_consumer{
      "ring.consumer", Severity::violation,
      "a consumer index is a free-running count that neither goes back nor passes the producer"};
  Rule ring_overrun{"ring.overrun", Severity::violation,
                    "no more WQEs are outstanding than a ring holds, or than an SRQ holds less one"};

  Rule record_index{"record.index", Severity::violation,
                    "a doorbell record lies in its UAR's context and serves one queue"};
  Rule record_groups{
      "record.groups", Severity::violation,
      "CQ arm and send records lie below all CQ consumer, receive and SRQ records of their UAR"};
  Rule record_tag{"record.tag", Severity::violation,
                  "a doorbell record's second word holds its queue's number and type whenever it is used"};
  Rule record_counter{"record.counter", Severity::violation,
                      "a work queue's record holds a 16-bit count, which is zero when its QP leaves RESET"};

  Rule doorbell_halves{"doorbell.halves", Severity::violation,
                       "a doorbell is one 64-bit store, or two 32-bit stores in order with nothing between"};
  Rule doorbell_receive{"doorbell.receive", Severity::violation,
                        "receives are announced by their record alone: UAR offset 0x18 is not written"};
  Rule doorbell_object{"doorbell.object", Severity::violation,
                       "a doorbell names a live CQ, or a QP that has reached RTS, by all 24 bits"};
  Rule doorbell_page{"doorbell.page", Severity::violation, "a doorbell is rung on its object's own UAR page"};
  Rule doorbell_counter{"doorbell.counter", Severity::violation,
                        "a send doorbell announces 1 to 255 WQEs, and holds the count of those before them"};
  Rule doorbell_record{"doorbell.record", Severity::violation,
                       "a doorbell's record is written first: the count after the batch, or the same arming"};
  Rule doorbell_link{"doorbell.link", Severity::violation,
                     "a send doorbell repeats the opcode, size and fence of the link to its first WQE"};
  Rule doorbell_arm{"doorbell.arm-command", Severity::violation,
                    "a CQ is armed with command 1 (solicited) or 2 (any)"};

  Rule wqe_link{"wqe.link", Severity::violation,
                "each slot of a send or receive ring links to the next at all times; a send link has bit 7 "
                "set once its WQE is posted"};
  Rule wqe_size{"wqe.size", Severity::violation,
                "a WQE holds the segments that its opcode needs, and fits both its stride and the largest "
                "descriptor"};
  Rule wqe_opcode{"wqe.opcode", Severity::violation, "a WQE's opcode is one that its transport has"};
  Rule wqe_flags{"wqe.flags", Severity::violation,
                 "a send WQE has flag bit 0 set, except on QP0 and QP1, and asks for no checksum or event"};
  Rule wqe_segments{
      "wqe.segments", Severity::violation,
      "data segments add up to exactly the WQE's size; what the card writes to is never inline, "
      "and is 8 bytes for an atomic"};
  Rule wqe_zero_length{"wqe.zero-length", Severity::violation,
                       "no gather or scatter entry has length 0, which means 2 GiB on related cards"};
  Rule wqe_edited{"wqe.edited", Severity::violation,
                  "a send WQE and the link to it are left alone from its doorbell to its completion"};
  Rule wqe_list_end{
      "wqe.list-end", Severity::warning,
      "a scatter list ends, at key 0x100 or with its slot, within the size that its link declares"};
  Rule srq_link{"srq.link", Severity::violation,
                "a posted SRQ WQE links to another slot of its ring, with bit 0 set and size 0"};
  Rule srq_credits{"srq.credits", Severity::violation, "a QP on an SRQ sets invalid credits"};

  Rule qp_rdb{
      "qp.rdb", Severity::violation,
      "an RC QP's responder slots are an absolute ICM range in the RDB table, shared with no other QP"};
  Rule qp_special{"qp.special", Severity::violation,
                  "QP0 and QP1 are pairs from an even number, one for each port, and they alone use the MLX "
                  "transport"};
  Rule static_rate{"path.static-rate", Severity::violation, "a static rate is one that the card supports"};
  Rule address_vector{"path.address-vector", Severity::violation,
                      "an address vector has its QP's PD and port, message size 3, and a GID index in that "
                      "port's part of the table, or else 2 in the last GID word"};

  Rule eq_overflow{"eq.overflow", Severity::violation,
                   "an EQ's consumer index register is updated before the EQ fills"};
  Rule eq_interrupt{"eq.interrupt", Severity::violation,
                    "an armed EQ names the INTA pin of QUERY_ADAPTER, or 0x80 plus an MSI-X vector"};
  Rule mad_origin{"mad.origin", Severity::violation,
                  "MAD_IFC is given a received packet's source LID both at offset 0x10e and in the input "
                  "modifier, and does not skip its key checks"};
};
inline constexpr Rules rules;

}  // namespace barehca::model::mthca
