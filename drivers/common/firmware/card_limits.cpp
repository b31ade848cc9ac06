#include "drivers/common/firmware/card_limits.hpp"

#include <algorithm>

#include "drivers/common/tables/multicast.hpp"
#include "lib/base/fail.hpp"

namespace barehca::common {
namespace {

constexpr u64 mebibyte = 1 << 20;
constexpr u64 usable_log_read_depth = 7;  // a QP context has three bits for it
constexpr u64 usable_log_pds = 15;

Capability capabilities_of(const AnswerReader& answer) {
  const auto when = [&](const auto& flag, Capability what) {
    return answer.get(flag) ? what : Capability::none;
  };
  return Capability::cq_resize | when(dev_lim.rc, Capability::rc | Capability::rdma_read) |
         when(dev_lim.uc, Capability::uc) | when(dev_lim.ud, Capability::ud) |
         when(dev_lim.srq, Capability::srq) | when(dev_lim.atomics, Capability::atomics) |
         when(dev_lim.ud_multicast, Capability::multicast) |
         when(dev_lim.path_migration, Capability::path_migration);
}

}  // namespace

u32 AnswerReader::within(const FieldInfo& field, u64 least, u64 most) const {
  const u64 value = field.read_bits(answer_);
  if (value < least || value > most) {
    fail(std::errc::io_error,
         "{} gave {} = {}, where {} to {} is possible; power-cycle the machine, or update the firmware",
         command_, field.name, value, least, most);
  }
  return static_cast<u32>(value);
}

u32 AnswerReader::power(const FieldInfo& field, u64 usable_log, u64 least_log) const {
  return 1U << std::min<u64>(within(field, least_log, field.max()), usable_log);
}

u32 AnswerReader::entry_bytes(const FieldInfo& field) const {
  return std::bit_ceil(within(field, sizeof(u64), memory::page_size));
}

Population AnswerReader::population(const FieldInfo& log_most, const FieldInfo& log_reserved,
                                    u64 bytes) const {
  const u64 reserved_log = log_reserved.read_bits(answer_);
  return {power(log_most, queue_number_bits, reserved_log + 1), u64{1} << reserved_log, bytes};
}

CardLimits decode_shared_limits(const AnswerReader& answer, u64 uar_bar_bytes, u64 mpt_bytes) {
  CardLimits limits{};
  limits.qps =
      answer.population(dev_lim.log_qps, dev_lim.log_reserved_qps, answer.entry_bytes(dev_lim.qpc_bytes));
  limits.srqs =
      answer.population(dev_lim.log_srqs, dev_lim.log_reserved_srqs, answer.entry_bytes(dev_lim.srqc_bytes));
  limits.cqs =
      answer.population(dev_lim.log_cqs, dev_lim.log_reserved_cqs, answer.entry_bytes(dev_lim.cqc_bytes));
  limits.mpts = answer.population(dev_lim.log_mpts, dev_lim.log_reserved_mpts, mpt_bytes);
  limits.pds = {answer.power(dev_lim.log_pds, usable_log_pds, 5), answer.get(dev_lim.reserved_pds), 0};

  answer.within(dev_lim.log_min_page, 0, log2_up(memory::page_size));
  const u64 uar_space =
      mebibyte << answer.within(dev_lim.log_uar_mebibytes, 0, log2_up(uar_bar_bytes / mebibyte));
  limits.uars = {uar_space / uar_bytes, answer.get(dev_lim.reserved_uars), 0};

  limits.multicast_entries = answer.power(dev_lim.log_multicast_groups, 16, 2);
  limits.multicast_members =
      std::min(answer.power(dev_lim.log_multicast_members, 8), MulticastEntry::max_members);
  limits.cq_entries = answer.power(dev_lim.log_cq_depth, queue_number_bits - 1, 1);
  limits.initiator_depth = answer.power(dev_lim.log_initiator_depth, usable_log_read_depth);
  limits.responder_depth = answer.power(dev_lim.log_responder_depth, usable_log_read_depth);
  limits.static_rates = answer.get(dev_lim.static_rates);
  limits.ports = static_cast<u8>(answer.within(dev_lim.ports, 1, 2));
  limits.ack_delay = answer.get(dev_lim.ack_delay);
  limits.capabilities = capabilities_of(answer);
  return limits;
}

}  // namespace barehca::common
