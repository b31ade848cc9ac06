#include "drivers/mthca/card_limits.hpp"

#include <algorithm>

#include "drivers/common/rings/segments.hpp"
#include "drivers/mthca/layout/bring_up.hpp"
#include "drivers/mthca/layout/contexts.hpp"
#include "drivers/mthca/layout/rings.hpp"

namespace barehca::mthca {
namespace {

using common::AnswerReader;
using common::dev_lim;
using common::segment_bytes;

constexpr u32 largest_mtu_code = common::mtu_code(2048);

// QP0 needs three gather entries, and a UD WQE has the most overhead.
constexpr u32 least_segments = 3;
constexpr u32 most_overhead = layout::Control::size + common::DatagramSegment::size;
constexpr u32 least_wqe_bytes = most_overhead + least_segments * segment_bytes;
constexpr u32 linkable_bytes = layout::control.next_segments.max() * segment_bytes;

void limit_wqes(CardLimits& limits, u32 bytes, u32 segments) {
  limits.wqe_bytes = std::min(bytes, linkable_bytes) / segment_bytes * segment_bytes;
  limits.segments = std::min(segments, (limits.wqe_bytes - most_overhead) / segment_bytes);
}

void decode_mem_free(const AnswerReader& answer, CardLimits& limits) {
  limits.reserved_mtt_segments =
      divide_up(answer.power(dev_lim.log_reserved_mtts, 15), common::Mtt::per_segment);
  limits.icm_bytes = answer.get(dev_lim.icm_bytes);
  limits.qp_depth = answer.power(dev_lim.log_qp_depth, layout::qp_mailbox.log_send_depth.max(), 1);
  limits.srq_depth = answer.power(dev_lim.log_srq_depth, layout::srq_context.log_entries.max(), 1) - 1;
  limit_wqes(limits,
             std::min(limits.wqe_bytes, answer.within(dev_lim.receive_wqe_bytes, least_wqe_bytes, 0xffff)),
             std::min(limits.segments, answer.within(dev_lim.scatter, least_segments, 0xff)));
  limits.srq_segments = limits.segments;
}

// The card reads an SRQ's WQEs whole, so their power-of-two stride too must keep within its limit.
void decode_tavor(const AnswerReader& answer, CardLimits& limits) {
  limits.reserved_mtt_segments = answer.power(dev_lim.log_reserved_mtts, 15);
  limits.qp_depth = answer.power(dev_lim.log_qp_depth, 16, 1) - 1;
  limits.srq_depth = answer.power(dev_lim.log_srq_depth, 16, 1) - 1;
  limits.srq_segments =
      std::min(limits.segments, (std::bit_floor(limits.wqe_bytes) - layout::Control::size) / segment_bytes);
}

}  // namespace

CardLimits decode_limits(const Image<common::DevLim>& image, const Chip& chip, u64 uar_bar_bytes) {
  const AnswerReader answer{"QUERY_DEV_LIM", image.bytes.data()};
  const layout::DevLim& own = layout::dev_lim;
  const u64 mpt_bytes =
      chip.mode == Mode::mem_free ? answer.entry_bytes(dev_lim.mpt_bytes) : layout::Mpt::size;
  CardLimits limits{common::decode_shared_limits(answer, uar_bar_bytes, mpt_bytes), chip.mode};
  answer.within(dev_lim.log_reserved_eqs, 0, log2_up(most_eqs) - 1);
  limits.eqs =
      answer.population(own.log_eqs, dev_lim.log_reserved_eqs, answer.entry_bytes(dev_lim.eqc_bytes));
  limits.uars.entry_bytes = answer.entry_bytes(own.uar_scratch_bytes);
  limits.eqpc_bytes = answer.entry_bytes(own.eqpc_bytes);
  limits.special_qp_base = round_up(limits.qps.reserved, 2);
  limits.first_ordinary_qp = limits.special_qp_base + 4;  // even on a card with one port
  limits.mtu_code = std::min(answer.within(own.mtu_code, 1, common::mtu_code(4096)), largest_mtu_code);
  limits.port_widths = answer.get(own.port_widths);
  limits.vl_code = answer.get(own.vl_code);
  limits.gids = answer.power(own.log_gids, 5);
  limits.pkeys = answer.power(own.log_pkeys, 7);
  if (limits.static_rates == 0) limits.static_rates = chip.static_rates;
  limit_wqes(limits, answer.within(dev_lim.send_wqe_bytes, least_wqe_bytes, 0xffff),
             answer.within(dev_lim.gather, least_segments, 0xff));
  (chip.mode == Mode::mem_free ? decode_mem_free : decode_tavor)(answer, limits);
  return limits;
}

CardLimits query_limits(common::Firmware& firmware, const Chip& chip) {
  return decode_limits(common::query<common::DevLim, layout::DevLim>(firmware, layout::op::query_dev_lim),
                       chip, firmware.function().bar_size(common::uar_bar));
}

}  // namespace barehca::mthca
