#pragma once

#include "lib/model/firmware/hca_rules.hpp"

namespace barehca::model::mlx4 {

/// What a ConnectX demands beyond, or in place of, what the families share.
struct Rules {
  Rule virtual_function{"connectx.virtual-function", Severity::violation,
                        "a virtual function is left alone: it has none of these registers"};
  Rule ownership{"connectx.ownership", Severity::warning,
                 "the ownership semaphore is taken before the card is reset or given a command"};
  Rule ownership_release{"connectx.ownership-release", Severity::violation,
                         "after the ownership semaphore is released, no register is accessed for a second"};
  Rule flash_semaphore{"connectx.flash-semaphore", Severity::warning,
                       "the flash semaphore has read 0 before the reset register is written"};
  Rule toggle{"connectx.toggle", Severity::violation,
              "bit 21 of the command register's control word is 1 in the first command, and then alternates"};
  Rule port_type{"connectx.port-type", Severity::violation,
                 "a port is opened only as InfiniBand, which SET_PORT selects where QUERY_PORT offers it"};
  Rule mad_keys{"connectx.mad-keys", Severity::violation,
                "MAD_IFC does not skip the key checks for a packet that was received"};

  Rule mtt_range{
      "connectx.mtt-range", Severity::violation,
      "an MTT address is an offset from the table's base, in the table and past its reserved entries"};
  Rule uar{"connectx.uar", Severity::violation,
           "a QP or CQ has a UAR page that INIT_HCA counted, past the 128 pages of EQ doorbells"};
  Rule ring_geometry{"connectx.ring-geometry", Severity::violation,
                     "a ring's size and stride are within the card's limits, and its start is aligned"};
  Rule ring_owner{
      "connectx.ring-owner", Severity::violation,
      "every slot of a new send ring, and of a CQ that software initialises, has its owner bit set"};
  Rule record_address{"connectx.record-address", Severity::violation,
                      "a doorbell record is aligned to its size and serves one queue"};
  Rule record_counter{"connectx.record-counter", Severity::violation,
                      "a doorbell record starts at zero, and a receive record holds a 16-bit count"};
  Rule record_arm{"connectx.record-arm", Severity::violation,
                  "a CQ's record holds the same arming as its doorbell, and is written first"};
  Rule doorbell_idle{"connectx.doorbell-idle", Severity::warning,
                     "a send doorbell follows a WQE whose owner bit is the parity of its lap"};
  Rule blueflame{"connectx.blueflame", Severity::violation,
                 "a BlueFlame write is a copy, in whole 64-byte blocks, of the one WQE just posted, with its "
                 "counter and QP number"};

  Rule headroom{"connectx.headroom", Severity::violation,
                "2 KiB and one WQE of a send ring stay free, for the card to prefetch"};
  Rule stamp{
      "connectx.stamp", Severity::violation,
      "in the 2 KiB after the last send, every 64-byte block but a WQE's first starts with 0xffffffff"};
  Rule wqe_flags{"connectx.wqe-flags", Severity::violation,
                 "a send WQE sets both completion bits or neither, and no flag of a capability that was not "
                 "reported"};
  Rule wqe_inline{"connectx.wqe-inline", Severity::violation,
                  "an inline segment does not cross a 64-byte boundary"};
  Rule wqe_edited{"connectx.wqe-edited", Severity::violation,
                  "a send WQE is left alone from its doorbell to its completion"};
  Rule srq_link{"connectx.srq-link", Severity::violation,
                "a posted SRQ WQE links to another slot of its ring"};

  Rule qp_special{
      "connectx.special-qp", Severity::violation,
      "special QPs are a block of 8, aligned to 8: QP0 of each port, then QP1 of each; they alone "
      "use the MLX transport"};
  Rule schedule_queue{"connectx.schedule-queue", Severity::violation,
                      "a path's schedule queue is 0x3f for QP0, or else 0x83 plus 4 times the SL, plus 0x40 "
                      "for port 2"};
  Rule address_vector{"connectx.address-vector", Severity::violation,
                      "an address vector has its QP's PD and port, and a GID index within that port's table"};
};
inline constexpr Rules rules;

}  // namespace barehca::model::mlx4
