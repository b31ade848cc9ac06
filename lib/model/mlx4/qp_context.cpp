#include "lib/model/mlx4/qp_context.hpp"

#include <algorithm>

namespace barehca::model::mlx4 {
namespace {

using transport::Migration;
using transport::QpState;

constexpr u32 smallest_mtu = 128;  // of code 0, which does not exist

// The context has no flight limit; the send ring is the only one.
constexpr u32 unlimited_messages = 1U << 15;

template <class... Fields>
constexpr u32 bits(const Fields&... fields) {
  return (fields.mask() | ...);
}

constexpr const QpTransition& bit = qp_transition;
constexpr u32 rights = bits(bit.remote_read, bit.remote_write, bit.remote_atomic);
constexpr u32 at_init = rights | bits(bit.pkey_index, bit.qkey);
constexpr u32 at_rtr = bits(bit.primary_path, bit.schedule_queue, bit.responder_reads, bit.min_rnr_timer);
constexpr u32 at_rts = bits(bit.ack_timeout, bit.retry_count, bit.rnr_retry, bit.requester_reads);
constexpr u32 while_sending = rights | bits(bit.alternate_path, bit.qkey, bit.min_rnr_timer, bit.migration);

constexpr std::array<Transition, 9> transitions{{
    {Opcode::rst2init_qp, QpcState::reset, QpcState::init, at_init | bits(bit.migration), 0},
    {Opcode::init2init_qp, QpcState::init, QpcState::init, 0, at_init},
    {Opcode::init2rtr_qp, QpcState::init, QpcState::rtr, at_rtr, at_init | bits(bit.alternate_path)},
    {Opcode::rtr2rts_qp, QpcState::rtr, QpcState::rts, at_rts, while_sending},
    {Opcode::rts2rts_qp, QpcState::rts, QpcState::rts, 0, while_sending},
    {Opcode::sqerr2rts_qp, QpcState::sqe, QpcState::rts, 0, rights | bits(bit.qkey)},
    {Opcode::rts2sqd_qp, QpcState::rts, QpcState::sqd, 0, 0},
    {Opcode::sqd2sqd_qp, QpcState::sqd, QpcState::sqd, 0, while_sending | at_init | at_rtr | at_rts},
    {Opcode::sqd2rts_qp, QpcState::sqd, QpcState::rts, 0, while_sending},
}};

constexpr std::array<std::pair<QpcState, QpState>, 7> states{{
    {QpcState::init, QpState::init},
    {QpcState::rtr, QpState::rtr},
    {QpcState::rts, QpState::rts},
    {QpcState::sqe, QpState::sqe},
    {QpcState::sqd, QpState::sqd},
    {QpcState::error, QpState::error},
    {QpcState::draining, QpState::draining},
}};

template <class Block, class... Fields>
void copy(const Image<Block>& from, Image<Block>& to, const Fields&... fields) {
  (to.set(fields, from.get(fields)), ...);
}

/// The fields that have no bit in the mask.
void latch_fixed(Opcode opcode, const Image<Qpc>& given, Image<Qpc>& context) {
  if (opcode == Opcode::rst2init_qp) {
    copy(given, context, qpc.service, qpc.pd, qpc.log_rq_size, qpc.log_rq_stride, qpc.no_prefetch,
         qpc.log_sq_size, qpc.log_sq_stride, qpc.reserved_lkey, qpc.uar, qpc.fast_registration, qpc.send_cqn,
         qpc.page_offset, qpc.invalid_credits, qpc.receive_cqn, qpc.record, qpc.uses_srq, qpc.srqn,
         qpc.rq_counter, qpc.sq_counter, qpc.log_page_size, qpc.mtt_offset);
  } else if (opcode == Opcode::init2rtr_qp) {
    copy(given, context, qpc.mtu, qpc.log_max_message, qpc.remote_qpn, qpc.next_receive_psn);
  } else if (opcode == Opcode::rtr2rts_qp) {
    copy(given, context, qpc.next_send_psn, qpc.log_ack_request_frequency);
  }
}

void latch_primary_path(u32 taken, const Image<Qpc>& given, Image<Qpc>& context) {
  const auto from = given.part<QpPath>(Qpc::primary_path_at);
  auto to = context.part<QpPath>(Qpc::primary_path_at);
  if (taken & bits(bit.pkey_index)) copy(from, to, qp_path.pkey_index);
  if (taken & bits(bit.ack_timeout)) copy(from, to, qp_path.ack_timeout);
  if (taken & bits(bit.schedule_queue)) {
    copy(from, to, qp_path.data_queue, qp_path.port_index, qp_path.sl, qp_path.queue_policy);
  }
  if (taken & bits(bit.primary_path)) {
    copy(from, to, qp_path.has_grh, qp_path.path_bits, qp_path.remote_lid, qp_path.gid_index,
         qp_path.static_rate, qp_path.hop_limit, qp_path.traffic_class, qp_path.flow_label);
    store(&to.bytes[QpPath::gid_at], load<wire::Gid>(&from.bytes[QpPath::gid_at]));
  }
  context.set_part(Qpc::primary_path_at, to);
}

transport::Path path_at(const Image<Qpc>& context, u32 at) {
  const auto image = context.part<QpPath>(at);
  transport::Path path;
  path.port = port_of(image);
  path.pkey_index = image.get(qp_path.pkey_index);
  path.dlid = image.get(qp_path.remote_lid);
  path.source_path_bits = image.get(qp_path.path_bits);
  path.service_level = image.get(qp_path.sl);
  path.static_rate = image.get(qp_path.static_rate);
  path.ack_timeout = image.get(qp_path.ack_timeout);
  path.rnr_retries = context.get(qpc.rnr_retry);
  path.has_grh = image.get(qp_path.has_grh);
  path.gid_index = image.get(qp_path.gid_index);
  path.hop_limit = image.get(qp_path.hop_limit);
  path.traffic_class = image.get(qp_path.traffic_class);
  path.flow_label = image.get(qp_path.flow_label);
  path.dgid = load<wire::Gid>(&image.bytes[QpPath::gid_at]);
  return path;
}

/// Leaves the parts of the schedule queue that the engine knows nothing of.
void update_path(Image<QpPath>& image, const transport::Path& path) {
  image.set(qp_path.port_index, path.port - 1).set(qp_path.pkey_index, path.pkey_index);
  image.set(qp_path.remote_lid, path.dlid).set(qp_path.path_bits, path.source_path_bits);
  image.set(qp_path.sl, path.service_level).set(qp_path.static_rate, path.static_rate);
  image.set(qp_path.ack_timeout, path.ack_timeout).set(qp_path.has_grh, path.has_grh);
  image.set(qp_path.gid_index, path.gid_index).set(qp_path.hop_limit, path.hop_limit);
  image.set(qp_path.traffic_class, path.traffic_class).set(qp_path.flow_label, path.flow_label);
  store(&image.bytes[QpPath::gid_at], path.dgid);
}

Migration migration_of(QpcMigration migration) {
  if (migration == QpcMigration::armed) return Migration::armed;
  return migration == QpcMigration::rearm ? Migration::rearm : Migration::migrated;
}

QpcMigration code_of(Migration migration) {
  if (migration == Migration::armed) return QpcMigration::armed;
  return migration == Migration::rearm ? QpcMigration::rearm : QpcMigration::migrated;
}

}  // namespace

const Transition& transition_of(Opcode opcode) {
  return *std::ranges::find(transitions, opcode, &Transition::opcode);
}

u32 latch(const Transition& transition, const Image<QpTransition>& mailbox, Image<Qpc>& context) {
  const u32 taken = transition.required | (load_be<u32>(mailbox.bytes.data()) & transition.optional);
  const auto given = mailbox.part<Qpc>(QpTransition::context_at);
  const auto take = [&](const FieldInfo& mask_bit, const auto& field) {
    if (taken & mask_bit.mask()) copy(given, context, field);
  };
  latch_fixed(transition.opcode, given, context);
  latch_primary_path(taken, given, context);
  if (taken & bits(bit.alternate_path)) {
    context.set_part(Qpc::alternate_path_at, given.part<QpPath>(Qpc::alternate_path_at));
  }
  take(bit.remote_read, qpc.remote_read);
  take(bit.remote_write, qpc.remote_write);
  take(bit.remote_atomic, qpc.remote_atomic);
  take(bit.qkey, qpc.qkey);
  take(bit.min_rnr_timer, qpc.min_rnr_timer);
  take(bit.requester_reads, qpc.log_requester_reads);
  take(bit.responder_reads, qpc.log_responder_reads);
  take(bit.migration, qpc.migration);
  take(bit.retry_count, qpc.retry_count);
  take(bit.rnr_retry, qpc.rnr_retry);
  return taken;
}

transport::QpAttributes attributes_of(const Image<Qpc>& context) {
  return {.path = path_at(context, Qpc::primary_path_at),
          .alternate = path_at(context, Qpc::alternate_path_at),
          .migration = migration_of(context.get(qpc.migration)),
          .qkey = context.get(qpc.qkey),
          .remote_qpn = context.get(qpc.remote_qpn),
          .mtu = smallest_mtu << std::max(context.get(qpc.mtu), 1U),
          .max_message = u64{1} << context.get(qpc.log_max_message),
          .send_psn = context.get(qpc.next_send_psn),
          .retries = static_cast<u8>(context.get(qpc.retry_count)),
          .reads_in_flight = 1U << context.get(qpc.log_requester_reads),
          .messages_in_flight = unlimited_messages,
          .ack_interval = 1U << context.get(qpc.log_ack_request_frequency),
          .may_write = true,
          .may_read = true,
          .may_atomic = true,
          .receive_psn = context.get(qpc.next_receive_psn),
          .min_rnr_timer = static_cast<u8>(context.get(qpc.min_rnr_timer)),
          .responder_depth = 1U << context.get(qpc.log_responder_reads),
          .allow_write = context.get(qpc.remote_write),
          .allow_read = context.get(qpc.remote_read),
          .allow_atomic = context.get(qpc.remote_atomic)};
}

void refresh(Image<Qpc>& context, const transport::QueuePair& qp) {
  const transport::QpAttributes now = qp.attributes();
  context.set(qpc.state, std::ranges::find(states, qp.state(), &std::pair<QpcState, QpState>::second)->first);
  context.set(qpc.migration, code_of(now.migration));
  context.set(qpc.next_send_psn, now.send_psn & qpc.next_send_psn.max());
  context.set(qpc.next_receive_psn, now.receive_psn & qpc.next_receive_psn.max());
  auto path = context.part<QpPath>(Qpc::primary_path_at);
  update_path(path, now.path);
  context.set_part(Qpc::primary_path_at, path);
}

QpState engine_state(QpcState state) {
  return std::ranges::find(states, state, &std::pair<QpcState, QpState>::first)->second;
}

}  // namespace barehca::model::mlx4
