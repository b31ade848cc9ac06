#include "lib/model/mthca/command_table.hpp"

#include <algorithm>

#include "lib/model/mthca/port_commands.hpp"

namespace barehca::model::mthca {
namespace {

using namespace std::chrono_literals;
using enum Firmware::Phase;

constexpr bool mailbox = true;

// Adapters from a handler's own signature to the table's.

template <auto part, auto handler>
void on(Firmware& firmware, Command& command) {
  (firmware.hca()->*part.*handler)(command);
}

template <auto table, auto handler>
void on_object(Firmware& firmware, Command& command) {
  (*(firmware.hca()->*table).get(command.modifier).*handler)(command);
}

template <void (*handler)(Hca&, const Command&)>
void on_port(Firmware& firmware, Command& command) {
  handler(*firmware.hca(), command);
}

template <auto table, auto make>
void create(Firmware& firmware, Command& command) {
  Hca& hca = *firmware.hca();
  (hca.*table).create_by(hca.check_number(command.modifier), [&] { return (hca.mode.*make)(hca, command); });
}

template <auto table>
void destroy(Firmware& firmware, Command& command) {
  (firmware.hca()->*table).take(command.modifier)->close(command);
}

void describe_limits(Firmware& firmware, Command& command) {
  command.reply(firmware.chip().profile.limits.bytes);
}
void close_hca(Firmware& firmware, Command& /*command*/) { firmware.close_hca(); }
void sync_translations(Firmware& firmware, Command& /*command*/) { firmware.hca()->regions.reload_pages(); }

template <class... Values>
constexpr u32 modifiers(Values... values) {
  return ((1U << values) | ...);
}

/// A command of the open HCA.
constexpr CommandEntry open(Opcode opcode, CommandTraits traits, void (*run)(Firmware&, Command&),
                            u32 opcode_modifiers = modifiers(0)) {
  return {opcode, traits, hca_open, hca_open, run, opcode_modifiers};
}

constexpr CommandEntry transition(Opcode opcode, std::string_view name) {
  return open(opcode, {name, mailbox}, on<&Hca::qps, &QueuePairs::modify>);
}

// RESIZE_CQ lingers so that completions fall on both sides of it.
// clang-format off
constexpr std::array commands{
    CommandEntry{Opcode::nop, {"NOP"}, boot, hca_open, do_nothing},
    CommandEntry{Opcode::query_dev_lim, {"QUERY_DEV_LIM"}, running, hca_open, describe_limits},
    open(Opcode::close_hca, {"CLOSE_HCA"}, close_hca, modifiers(0, 1)),

    open(Opcode::init_ib, {"INIT_IB", mailbox}, on_port<open_port>),
    open(Opcode::close_ib, {"CLOSE_IB"}, on_port<close_port>),
    open(Opcode::set_ib, {"SET_IB", mailbox}, on_port<set_port>),
    open(Opcode::mad_ifc, {"MAD_IFC", mailbox}, on_port<process_mad>, modifiers(0, 1, 2, 3, 4, 5, 6, 7)),

    open(Opcode::sw2hw_mpt, {"SW2HW_MPT", mailbox}, on<&Hca::regions, &Regions::create>),
    open(Opcode::hw2sw_mpt, {"HW2SW_MPT"}, on<&Hca::regions, &Regions::destroy>, modifiers(0, 1)),
    open(Opcode::write_mtt, {"WRITE_MTT", mailbox}, on<&Hca::regions, &Regions::write_mtts>),
    open(Opcode::sync_tpt, {"SYNC_TPT"}, sync_translations),

    open(Opcode::sw2hw_eq, {"SW2HW_EQ", mailbox}, on<&Hca::events, &EventQueues::create>),
    open(Opcode::hw2sw_eq, {"HW2SW_EQ"}, on<&Hca::events, &EventQueues::destroy>),
    open(Opcode::map_eq, {"MAP_EQ"}, on<&Hca::events, &EventQueues::map>),

    open(Opcode::sw2hw_cq, {"SW2HW_CQ", mailbox}, create<&Hca::cqs, &Mode::make_cq>),
    open(Opcode::hw2sw_cq, {"HW2SW_CQ"}, destroy<&Hca::cqs>),
    open(Opcode::query_cq, {"QUERY_CQ"}, on_object<&Hca::cqs, &CompletionQueue::query>),
    open(Opcode::resize_cq, {"RESIZE_CQ", mailbox, 100us, 100us},
         on_object<&Hca::cqs, &CompletionQueue::resize>, modifiers(1)),

    open(Opcode::sw2hw_srq, {"SW2HW_SRQ", mailbox}, create<&Hca::srqs, &Mode::make_srq>),
    open(Opcode::hw2sw_srq, {"HW2SW_SRQ"}, destroy<&Hca::srqs>),
    open(Opcode::query_srq, {"QUERY_SRQ"}, on_object<&Hca::srqs, &SharedReceiveQueue::query>),
    open(Opcode::arm_srq, {"ARM_SRQ"}, on_object<&Hca::srqs, &SharedReceiveQueue::arm>),

    open(Opcode::conf_special_qp, {"CONF_SPECIAL_QP"}, on<&Hca::qps, &QueuePairs::configure_special>,
         modifiers(0, 1)),
    transition(Opcode::rst2init_qp, "RST2INIT_QP"),
    transition(Opcode::init2init_qp, "INIT2INIT_QP"),
    transition(Opcode::init2rtr_qp, "INIT2RTR_QP"),
    transition(Opcode::rtr2rts_qp, "RTR2RTS_QP"),
    transition(Opcode::rts2rts_qp, "RTS2RTS_QP"),
    transition(Opcode::sqerr2rts_qp, "SQERR2RTS_QP"),
    transition(Opcode::rts2sqd_qp, "RTS2SQD_QP"),
    transition(Opcode::sqd2sqd_qp, "SQD2SQD_QP"),
    transition(Opcode::sqd2rts_qp, "SQD2RTS_QP"),
    open(Opcode::to_err_qp, {"2ERR_QP"}, on<&Hca::qps, &QueuePairs::to_error>),
    open(Opcode::to_rst_qp, {"2RST_QP"}, on<&Hca::qps, &QueuePairs::to_reset>, modifiers(0, 1, 2, 3)),
    open(Opcode::query_qp, {"QUERY_QP"}, on<&Hca::qps, &QueuePairs::query>),

    open(Opcode::mgid_hash, {"MGID_HASH", mailbox}, on<&Hca::multicast, &MulticastTable::hash>),
    open(Opcode::read_mgm, {"READ_MGM"}, on<&Hca::multicast, &MulticastTable::read>),
    open(Opcode::write_mgm, {"WRITE_MGM", mailbox}, on<&Hca::multicast, &MulticastTable::write>),
};
// clang-format on

}  // namespace

const CommandEntry* find_command(const Mode& mode, u16 opcode) {
  for (const auto table : {std::span<const CommandEntry>{commands}, mode.commands()}) {
    const auto found = std::ranges::find(table, Opcode{opcode}, &CommandEntry::opcode);
    if (found != table.end()) return &*found;
  }
  return nullptr;
}

}  // namespace barehca::model::mthca
