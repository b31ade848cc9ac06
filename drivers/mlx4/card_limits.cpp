#include "drivers/mlx4/card_limits.hpp"

#include <algorithm>

#include "drivers/common/firmware/queries.hpp"
#include "drivers/mlx4/layout/bring_up.hpp"
#include "drivers/mlx4/layout/contexts.hpp"
#include "drivers/mlx4/layout/rings.hpp"
#include "lib/base/fail.hpp"

namespace barehca::mlx4 {
namespace {

using common::AnswerReader;
using common::dev_lim;
using common::segment_bytes;
using layout::dev_cap;
using layout::EqDoorbell;
namespace op = layout::op;

constexpr u32 special_qp_block = 8;
constexpr u32 least_wqe_bytes = 128;  // a packet for QP1
constexpr u32 least_log_depth = 7;    // beyond the slots that prefetch needs
constexpr u32 eq_doorbells = EqDoorbell::pages * EqDoorbell::per_page;

void decode_tables(const AnswerReader& answer, CardLimits& limits) {
  answer.within(dev_cap.mtt_bytes, common::Mtt::size, common::Mtt::size);
  limits.reserved_mtt_segments =
      divide_up(answer.power(dev_lim.log_reserved_mtts, 15), common::Mtt::per_segment);
  limits.rdmarc_bytes = answer.entry_bytes(dev_cap.rdmarc_bytes);
  limits.auxc_bytes = answer.entry_bytes(dev_cap.auxc_bytes);
  limits.altc_bytes = answer.entry_bytes(dev_cap.altc_bytes);
  limits.cmpt_bytes = answer.entry_bytes(dev_cap.cmpt_bytes);
  limits.icm_bytes = answer.get(dev_lim.icm_bytes);
  limits.special_qp_base = round_up(limits.qps.reserved, special_qp_block);
  limits.first_ordinary_qp = limits.special_qp_base + special_qp_block;

  // An EQ whose doorbell lies in one of the firmware's pages is of no use either.
  limits.system_eqs = answer.get(dev_cap.system_eqs);
  limits.eqs =
      answer.population(dev_cap.log_eqs, dev_lim.log_reserved_eqs, answer.entry_bytes(dev_lim.eqc_bytes));
  limits.eqs.reserved = std::max(limits.eqs.reserved, limits.uars.reserved * EqDoorbell::per_page);
  limits.uars.reserved = EqDoorbell::pages;
}

void decode_queues(const AnswerReader& answer, CardLimits& limits) {
  constexpr u32 largest_wqe_bytes = layout::control.segments.max() * segment_bytes;
  const u32 scatter = std::bit_floor(answer.within(dev_lim.scatter, 4, 0xff));
  limits.qp_depth =
      answer.power(dev_lim.log_qp_depth, layout::qp_mailbox.log_send_depth.max(), least_log_depth);
  limits.srq_depth = answer.power(dev_lim.log_srq_depth, layout::srq_context.log_entries.max(), 1) - 1;
  limits.wqe_bytes =
      std::min(answer.within(dev_lim.send_wqe_bytes, least_wqe_bytes, 0xffff), largest_wqe_bytes) /
      segment_bytes * segment_bytes;
  limits.segments = std::min(answer.within(dev_lim.gather, 3, 0xff), scatter);
  limits.srq_segments = scatter - 1;  // its link takes the place of one
  limits.log_message_bytes = answer.within(dev_cap.log_message_bytes, 12, 31);
  limits.cqe_bytes = answer.get(dev_cap.wide_cqes) ? 2 * layout::Cqe::size : layout::Cqe::size;
  limits.unicast_steering = answer.get(dev_cap.unicast_steering) && answer.get(dev_cap.multicast_steering);
}

void query_ports(common::Firmware& firmware, CardLimits& limits) {
  using layout::query_port;
  limits.mtu_code = limits.gids = limits.pkeys = ~0U;
  for (u8 port = 1; port <= limits.ports; ++port) {
    Image<layout::QueryPort> image;
    firmware.run({.opcode = op::query_port, .modifier = port, .output = image});
    const AnswerReader answer{op::query_port.name, image.bytes.data()};
    if (!answer.get(query_port.infiniband)) {
      limits.ports = port - 1;
      limits.unsupported_port = fmt::format(
          "port {0} runs only Ethernet, which barehca does not support yet; if the board can do InfiniBand, "
          "set LINK_TYPE_P{0}=IB with mstconfig",
          port);
      return;
    }
    if (answer.get(query_port.prefers_ethernet))
      firmware.log()(LogLevel::info, "port {} is switched from Ethernet to InfiniBand", port);
    limits.mtu_code =
        std::min(limits.mtu_code, answer.within(query_port.mtu_code, 1, common::mtu_code(4096)));
    limits.gids = std::min(limits.gids, answer.power(query_port.log_gids, 7));
    limits.pkeys = std::min(limits.pkeys, answer.power(query_port.log_pkeys, 7));
  }
}

}  // namespace

CardLimits query_limits(common::Firmware& firmware) {
  const auto image = common::query<common::DevLim, layout::DevCap>(firmware, op::query_dev_cap);
  const AnswerReader answer{op::query_dev_cap.name, image.bytes.data()};
  CardLimits limits{common::decode_shared_limits(answer, firmware.function().bar_size(common::uar_bar),
                                                 answer.entry_bytes(dev_lim.mpt_bytes))};
  decode_tables(answer, limits);
  decode_queues(answer, limits);
  query_ports(firmware, limits);
  if (limits.ports == 0)
    fail(std::errc::not_supported, "{}: {}", firmware.function().name(), limits.unsupported_port);
  if (!limits.unsupported_port.empty()) firmware.log()(LogLevel::warning, "{}", limits.unsupported_port);
  return limits;
}

void update_eq_limits(common::Firmware& firmware, CardLimits& limits) {
  if (limits.system_eqs != 0) {
    Image<layout::QueryFunc> answer;
    firmware.run({.opcode = op::query_func, .output = answer});
    limits.eqs.most = answer.get(layout::query_func.eqs);
    limits.eqs.reserved = answer.get(layout::query_func.reserved_eqs);
  }
  if (limits.eqs.reserved >=
      std::min<u64>({limits.eqs.most, eq_doorbells, layout::cq_context.eq.max() + 1})) {
    fail(std::errc::io_error,
         "{}: the firmware keeps {} of its {} event queues, which leaves none that can be used; switch "
         "SR-IOV off with mstconfig",
         firmware.function().name(), limits.eqs.reserved, limits.eqs.most);
  }
}

}  // namespace barehca::mlx4
