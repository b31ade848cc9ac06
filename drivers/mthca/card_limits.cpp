#include "drivers/mthca/card_limits.hpp"

#include <algorithm>

#include "drivers/common/multicast.hpp"
#include "drivers/common/segments.hpp"
#include "drivers/mthca/layout/contexts.hpp"
#include "drivers/mthca/layout/rings.hpp"
#include "lib/base/fail.hpp"

namespace barehca::mthca {
namespace {

using layout::dev_lim;

constexpr u32 queue_number_bits = 24;
constexpr u32 largest_mtu_code = mtu_code(2048);

class Reader {
 public:
  explicit Reader(const Image<layout::DevLim>& answer) : answer_{answer} {}

  [[nodiscard]] u32 within(const FieldInfo& field, u64 least, u64 most) const {
    const u64 value = field.read_bits(answer_.bytes.data());
    if (value < least || value > most) {
      fail(std::errc::io_error,
           "QUERY_DEV_LIM gave {} = {}, where {} to {} is possible; power-cycle the machine, or update the "
           "firmware",
           field.name, value, least, most);
    }
    return static_cast<u32>(value);
  }

  /// Two to the power of the field, but no more than the driver can use.
  [[nodiscard]] u32 power(const FieldInfo& field, u64 usable_log, u64 least_log = 0) const {
    return 1U << std::min<u64>(within(field, least_log, field.max()), usable_log);
  }

  [[nodiscard]] u32 entry_bytes(const FieldInfo& field) const {
    return std::bit_ceil(within(field, sizeof(u64), memory::page_size));
  }

  [[nodiscard]] Population population(const FieldInfo& log_most, const FieldInfo& log_reserved,
                                      const FieldInfo& bytes) const {
    const u32 reserved_log = within(log_reserved, 0, log_reserved.max());
    return {power(log_most, queue_number_bits, reserved_log + 1), u64{1} << reserved_log, entry_bytes(bytes)};
  }

 private:
  const Image<layout::DevLim>& answer_;
};

Capability capabilities_of(const Image<layout::DevLim>& answer) {
  const auto when = [&](const auto& flag, Capability what) {
    return answer.get(flag) ? what : Capability::none;
  };
  return Capability::cq_resize | when(dev_lim.rc, Capability::rc | Capability::rdma_read) |
         when(dev_lim.uc, Capability::uc) | when(dev_lim.ud, Capability::ud) |
         when(dev_lim.srq, Capability::srq) | when(dev_lim.atomics, Capability::atomics) |
         when(dev_lim.ud_multicast, Capability::multicast) |
         when(dev_lim.path_migration, Capability::path_migration);
}

void decode_tables(const Reader& read, CardLimits& limits, u64 uar_bar_bytes) {
  limits.qps = read.population(dev_lim.log_qps, dev_lim.log_reserved_qps, dev_lim.qpc_bytes);
  limits.srqs = read.population(dev_lim.log_srqs, dev_lim.log_reserved_srqs, dev_lim.srqc_bytes);
  limits.cqs = read.population(dev_lim.log_cqs, dev_lim.log_reserved_cqs, dev_lim.cqc_bytes);
  limits.eqs = read.population(dev_lim.log_eqs, dev_lim.log_reserved_eqs, dev_lim.eqc_bytes);
  limits.mpts = read.population(dev_lim.log_mpts, dev_lim.log_reserved_mpts, dev_lim.mpt_bytes);
  limits.eqpc_bytes = read.entry_bytes(dev_lim.eqpc_bytes);
  limits.reserved_mtt_segments =
      divide_up(read.power(dev_lim.log_reserved_mtts, 15), layout::Mtt::per_segment);
  limits.pds = {read.power(dev_lim.log_pds, queue_number_bits, 5), read.within(dev_lim.reserved_pds, 0, 15),
                0};

  constexpr u64 mebibyte = 1 << 20;
  const u64 uar_space =
      mebibyte << read.within(dev_lim.log_uar_mebibytes, 0, log2_up(uar_bar_bytes / mebibyte));
  limits.uars = {uar_space / layout::uar_bytes, read.within(dev_lim.reserved_uars, 0, 15),
                 read.entry_bytes(dev_lim.uar_scratch_bytes)};

  limits.multicast_entries = read.power(dev_lim.log_multicast_groups, 16, 2);
  limits.multicast_members =
      std::min(read.power(dev_lim.log_multicast_members, 8), common::MulticastEntry::max_members);
}

void decode_queues(const Reader& read, CardLimits& limits) {
  using layout::qp_mailbox;
  limits.qp_depth = read.power(dev_lim.log_qp_depth, qp_mailbox.log_send_depth.max(), 1);
  limits.srq_entries = read.power(dev_lim.log_srq_depth, layout::srq_context.log_entries.max(), 1);
  limits.cq_entries = read.power(dev_lim.log_cq_depth, queue_number_bits, 1);
  limits.initiator_depth = read.power(dev_lim.log_initiator_depth, qp_mailbox.log_initiator_depth.max());
  limits.responder_depth = read.power(dev_lim.log_responder_depth, qp_mailbox.log_responder_depth.max());

  // QP0 needs three gather entries, and a UD WQE has the most overhead.
  constexpr u32 least_segments = 3;
  constexpr u32 overhead = layout::Control::size + layout::DatagramSegment::size;
  constexpr u32 least_bytes = overhead + least_segments * common::segment_bytes;
  constexpr u32 linkable_bytes = layout::control.next_segments.max() * common::segment_bytes;
  limits.wqe_bytes = std::min({read.within(dev_lim.send_wqe_bytes, least_bytes, 0xffff),
                               read.within(dev_lim.receive_wqe_bytes, least_bytes, 0xffff), linkable_bytes}) /
                     common::segment_bytes * common::segment_bytes;
  limits.segments = std::min({read.within(dev_lim.gather, least_segments, 0xff),
                              read.within(dev_lim.scatter, least_segments, 0xff),
                              (limits.wqe_bytes - overhead) / common::segment_bytes});
}

}  // namespace

CardLimits decode_limits(const Image<layout::DevLim>& answer, u64 uar_bar_bytes) {
  const Reader read{answer};
  CardLimits limits{};
  decode_tables(read, limits, uar_bar_bytes);
  decode_queues(read, limits);
  std::ignore = read.within(dev_lim.log_min_page, 0, log2_up(memory::page_size));
  limits.icm_bytes = answer.get(dev_lim.icm_bytes);
  limits.mtu_code = std::min(read.within(dev_lim.mtu_code, 1, mtu_code(4096)), largest_mtu_code);
  limits.port_widths = answer.get(dev_lim.port_widths);
  limits.vl_code = answer.get(dev_lim.vl_code);
  limits.gids = read.power(dev_lim.log_gids, 5);
  limits.pkeys = read.power(dev_lim.log_pkeys, 7);
  limits.static_rates = answer.get(dev_lim.static_rates);
  limits.ports = static_cast<u8>(read.within(dev_lim.ports, 1, 2));
  limits.ack_delay = answer.get(dev_lim.ack_delay);
  limits.capabilities = capabilities_of(answer);
  return limits;
}

}  // namespace barehca::mthca
