#include "lib/model/mlx4/command_table.hpp"

#include <algorithm>

namespace barehca::model::mlx4 {
namespace {

using namespace std::chrono_literals;
using enum Firmware::Phase;

constexpr bool mailbox = true;
constexpr u32 transport_errors = 2;  // DIAG_RPRT's opcode modifier
constexpr u32 diagnostic_report_bytes = 0x200;

// Adapters from a handler's own signature to the table's.

template <void (Firmware::*handler)(Command&)>
void step(Firmware& firmware, Command& command) {
  (firmware.*handler)(command);
}

template <auto part, auto handler>
void on(Firmware& firmware, Command& command) {
  (firmware.hca()->*part.*handler)(command);
}

template <auto table, auto handler>
void on_object(Firmware& firmware, Command& command) {
  (*(firmware.hca()->*table).get(command.modifier).*handler)(command);
}

template <void (Ports::*handler)(Command&)>
void on_port(Firmware& firmware, Command& command) {
  (firmware.ports().*handler)(command);
}

template <auto table>
void create(Firmware& firmware, Command& command) {
  Hca& hca = *firmware.hca();
  const u32 number = hca.check_number(command.modifier);
  (hca.*table).create(number, hca, number, command);
}

template <auto table>
void destroy(Firmware& firmware, Command& command) {
  (firmware.hca()->*table).take(command.modifier)->close(command);
}

void do_nothing(Firmware& /*firmware*/, Command& /*command*/) {}

/// The model keeps none of the vendor's error counters.
void report_no_errors(Firmware& /*firmware*/, Command& command) {
  command.reply(std::array<u8, diagnostic_report_bytes>{});
}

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

// RUN_FW's time is from a real card's log. MODIFY_CQ lingers so that completions fall on both sides of it.
// clang-format off
constexpr std::array commands{
    CommandEntry{Opcode::query_fw, {"QUERY_FW"}, boot, hca_open, step<&Firmware::describe_firmware>},
    CommandEntry{Opcode::map_fa, {"MAP_FA", mailbox}, boot, boot, step<&Firmware::map_firmware_area>},
    CommandEntry{Opcode::run_fw, {"RUN_FW", !mailbox, 700ms}, boot, boot, step<&Firmware::run>},
    CommandEntry{Opcode::unmap_fa, {"UNMAP_FA"}, boot, icm_sized, step<&Firmware::unmap_firmware_area>},
    CommandEntry{Opcode::nop, {"NOP"}, boot, hca_open, do_nothing},
    CommandEntry{Opcode::mod_stat_cfg, {"MOD_STAT_CFG"}, running, hca_open,
                 step<&Firmware::access_static_config>, modifiers(0, 2)},
    CommandEntry{Opcode::query_dev_cap, {"QUERY_DEV_CAP"}, running, hca_open, step<&Firmware::describe_limits>},
    CommandEntry{Opcode::query_adapter, {"QUERY_ADAPTER"}, running, hca_open, step<&Firmware::describe_adapter>},
    CommandEntry{Opcode::query_port, {"QUERY_PORT"}, running, hca_open, on_port<&Ports::describe>},
    CommandEntry{Opcode::sense_port, {"SENSE_PORT"}, running, hca_open, on_port<&Ports::sense>},
    CommandEntry{Opcode::set_icm_size, {"SET_ICM_SIZE"}, running, icm_sized, step<&Firmware::set_icm_size>},
    CommandEntry{Opcode::map_icm_aux, {"MAP_ICM_AUX", mailbox}, icm_sized, icm_sized,
                 step<&Firmware::map_auxiliary_area>},
    CommandEntry{Opcode::unmap_icm_aux, {"UNMAP_ICM_AUX"}, icm_sized, icm_sized,
                 step<&Firmware::unmap_auxiliary_area>},
    CommandEntry{Opcode::map_icm, {"MAP_ICM", mailbox}, icm_sized, hca_open, step<&Firmware::map_icm>},
    CommandEntry{Opcode::unmap_icm, {"UNMAP_ICM"}, icm_sized, hca_open, step<&Firmware::unmap_icm>},
    CommandEntry{Opcode::init_hca, {"INIT_HCA", mailbox, 20ms}, icm_sized, icm_sized, step<&Firmware::open_hca>},
    open(Opcode::query_hca, {"QUERY_HCA"}, step<&Firmware::describe_hca>),
    open(Opcode::close_hca, {"CLOSE_HCA"}, step<&Firmware::close_hca>, modifiers(0, 1)),

    open(Opcode::set_port, {"SET_PORT", mailbox}, on_port<&Ports::configure>),
    open(Opcode::init_port, {"INIT_PORT"}, on_port<&Ports::open>),
    open(Opcode::close_port, {"CLOSE_PORT"}, on_port<&Ports::close>),
    open(Opcode::mad_ifc, {"MAD_IFC", mailbox}, on_port<&Ports::process_mad>, modifiers(0, 1, 2, 3, 4, 5, 6, 7)),
    open(Opcode::set_node, {"SET_NODE", mailbox}, do_nothing),  // Linux puts its description in replies itself
    open(Opcode::diag_rprt, {"DIAG_RPRT"}, report_no_errors, modifiers(transport_errors)),

    open(Opcode::sw2hw_mpt, {"SW2HW_MPT", mailbox}, on<&Hca::regions, &Regions::create>),
    open(Opcode::hw2sw_mpt, {"HW2SW_MPT"}, on<&Hca::regions, &Regions::destroy>, modifiers(0, 1)),
    open(Opcode::write_mtt, {"WRITE_MTT", mailbox}, on<&Hca::regions, &Regions::write_mtts>),
    open(Opcode::sync_tpt, {"SYNC_TPT"}, on<&Hca::regions, &Regions::synchronise>),

    open(Opcode::sw2hw_eq, {"SW2HW_EQ", mailbox}, on<&Hca::events, &EventQueues::create>),
    open(Opcode::hw2sw_eq, {"HW2SW_EQ"}, on<&Hca::events, &EventQueues::destroy>, modifiers(0, 1)),
    open(Opcode::map_eq, {"MAP_EQ"}, on<&Hca::events, &EventQueues::map>),

    open(Opcode::sw2hw_cq, {"SW2HW_CQ", mailbox}, create<&Hca::cqs>, modifiers(0, 1)),
    open(Opcode::hw2sw_cq, {"HW2SW_CQ"}, destroy<&Hca::cqs>, modifiers(0, 1)),
    open(Opcode::query_cq, {"QUERY_CQ"}, on_object<&Hca::cqs, &CompletionQueue::query>),
    open(Opcode::modify_cq, {"MODIFY_CQ", mailbox, 100us, 100us},
         on_object<&Hca::cqs, &CompletionQueue::modify>, modifiers(0, 1)),

    open(Opcode::sw2hw_srq, {"SW2HW_SRQ", mailbox}, create<&Hca::srqs>),
    open(Opcode::hw2sw_srq, {"HW2SW_SRQ"}, destroy<&Hca::srqs>, modifiers(0, 1)),
    open(Opcode::query_srq, {"QUERY_SRQ"}, on_object<&Hca::srqs, &SharedReceiveQueue::query>),
    open(Opcode::arm_srq, {"ARM_SRQ"}, on_object<&Hca::srqs, &SharedReceiveQueue::arm>),

    open(Opcode::conf_special_qp, {"CONF_SPECIAL_QP"}, on<&Hca::qps, &QueuePairs::configure_special>),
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
    open(Opcode::to_rst_qp, {"2RST_QP"}, on<&Hca::qps, &QueuePairs::to_reset>, modifiers(2, 3)),
    open(Opcode::query_qp, {"QUERY_QP"}, on<&Hca::qps, &QueuePairs::query>),

    open(Opcode::mgid_hash, {"MGID_HASH", mailbox}, on<&Hca::multicast, &MulticastTable::hash>),
    open(Opcode::read_mcg, {"READ_MCG"}, on<&Hca::multicast, &MulticastTable::read>),
    open(Opcode::write_mcg, {"WRITE_MCG", mailbox}, on<&Hca::multicast, &MulticastTable::write>),
};
// clang-format on

}  // namespace

const CommandEntry* find_command(u16 opcode) {
  const auto* found = std::ranges::find(commands, Opcode{opcode}, &CommandEntry::opcode);
  return found != commands.end() ? found : nullptr;
}

}  // namespace barehca::model::mlx4
