#include "drivers/mthca/qp_context.hpp"

#include <algorithm>

namespace barehca::mthca {
namespace {

using layout::HwMigration;
using layout::HwState;
using layout::qp_mailbox;
using layout::qp_path;
using layout::QpMailbox;
using provider::QpKind;

// These have no counterpart in verbs. They are the values that Linux has run on real cards.
constexpr u32 ack_request_frequency = 10;
constexpr u32 flight_limit = 9;
constexpr u32 rc_schedule_queue = 2;
constexpr u32 log_connected_message_bytes = 31;
constexpr u32 datagram_mtu = 2048;

/// By QpState.
constexpr std::array hw_states{HwState::reset,      HwState::init,     HwState::rtr,  HwState::rts,
                               HwState::sq_drained, HwState::sq_error, HwState::error};

/// By Migration.
constexpr std::array hw_migrations{HwMigration::migrated, HwMigration::rearm, HwMigration::armed};

QpState state_of(HwState state) {
  if (state == HwState::sq_draining) return QpState::send_drained;
  const auto* found = std::ranges::find(hw_states, state);
  return found == hw_states.end() ? QpState::error : static_cast<QpState>(found - hw_states.begin());
}

Migration migration_of(HwMigration migration) {
  const auto* found = std::ranges::find(hw_migrations, migration);
  return found == hw_migrations.end() ? Migration::migrated
                                      : static_cast<Migration>(found - hw_migrations.begin());
}

void put_paths(Image<QpMailbox>& mailbox, const QpAttributes& attributes, const Addressing& addressing) {
  const auto put = [&](u32 offset, const AlternatePath& path) {
    Image<layout::QpPath> image = addressing.path_for(path.port, path.address);
    image.set(qp_path.pkey_index, path.pkey_index).set(qp_path.ack_timeout, path.ack_timeout);
    mailbox.set_part(offset, image.set(qp_path.rnr_retry, attributes.rnr_retry_count));
  };
  put(QpMailbox::primary_path_offset,
      {attributes.path, attributes.port, attributes.pkey_index, attributes.ack_timeout});
  put(QpMailbox::alternate_path_offset,
      attributes.alternate.value_or(AlternatePath{.port = 0, .ack_timeout = 0}));
}

// Depths are logarithms, so only the enable bits can say "none".
void put_rdma(Image<QpMailbox>& mailbox, const QpAttributes& attributes) {
  const bool initiates = attributes.initiator_depth > 0;
  const bool responds = attributes.responder_depth > 0;
  mailbox.set(qp_mailbox.may_write, true)
      .set(qp_mailbox.may_read, initiates)
      .set(qp_mailbox.may_atomic, initiates);
  mailbox.set(qp_mailbox.log_initiator_depth, log2_up(attributes.initiator_depth));
  mailbox.set(qp_mailbox.log_responder_depth, log2_up(attributes.responder_depth));
  mailbox.set(qp_mailbox.remote_write, has(attributes.allow, Access::remote_write));
  mailbox.set(qp_mailbox.remote_read, responds && has(attributes.allow, Access::remote_read));
  mailbox.set(qp_mailbox.remote_atomic, responds && has(attributes.allow, Access::remote_atomic));
}

void mark_optional_fields(Image<QpMailbox>& mailbox, QpKind kind, const QpChange& change) {
  const auto mark = [&](const auto& field, const auto& given) {
    mailbox.set(field, static_cast<bool>(given));
  };
  const bool rights = change.allow || change.responder_depth;
  mark(qp_mailbox.take_remote_read, rights);
  mark(qp_mailbox.take_remote_write, rights);
  mark(qp_mailbox.take_remote_atomic, rights);
  mark(qp_mailbox.take_port, change.port && kind != QpKind::smi && kind != QpKind::gsi);
  mark(qp_mailbox.take_pkey_index, change.pkey_index);
  mark(qp_mailbox.take_qkey, change.qkey);
  mark(qp_mailbox.take_primary_path, change.path);
  mark(qp_mailbox.take_alternate_path, change.alternate);
  mark(qp_mailbox.take_migration, change.migration);
  mark(qp_mailbox.take_min_rnr_timer, change.min_rnr_timer);
  mark(qp_mailbox.take_initiator_depth, change.initiator_depth);
  mark(qp_mailbox.take_responder_depth, change.responder_depth);
  mark(qp_mailbox.take_retry_count, change.retry_count);
  mark(qp_mailbox.take_ack_timeout, change.ack_timeout);
  mark(qp_mailbox.take_rnr_retry, change.rnr_retry_count);
  mark(qp_mailbox.take_alternate_rnr_retry, change.rnr_retry_count);
}

AlternatePath path_at(const Image<QpMailbox>& mailbox, u32 offset, const Addressing& addressing) {
  const auto image = mailbox.part<layout::QpPath>(offset);
  return {addressing.address_of(image), image.get(qp_path.port), image.get(qp_path.pkey_index),
          image.get(qp_path.ack_timeout)};
}

}  // namespace

void put_attributes(Image<QpMailbox>& mailbox, QpKind kind, const QpAttributes& attributes,
                    const QpChange& change, const Addressing& addressing) {
  mailbox.set(qp_mailbox.state, hw_states[value_of(attributes.state)]);
  mailbox.set(qp_mailbox.migration, hw_migrations[value_of(change.migration.value_or(Migration::migrated))]);
  mailbox.set(qp_mailbox.events, true).set(qp_mailbox.signal_all_receives, true);
  mailbox.set(qp_mailbox.ack_request_frequency, ack_request_frequency)
      .set(qp_mailbox.flight_limit, flight_limit);
  if (kind != QpKind::rc && kind != QpKind::uc) {
    mailbox.set(qp_mailbox.mtu_code, mtu_code(datagram_mtu))
        .set(qp_mailbox.log_message_bytes, log2_up(datagram_mtu));
  } else if (attributes.mtu != 0) {
    mailbox.set(qp_mailbox.mtu_code, mtu_code(attributes.mtu))
        .set(qp_mailbox.log_message_bytes, log_connected_message_bytes);
  }
  if (kind == QpKind::rc && attributes.state == QpState::ready_to_receive) {
    mailbox.set(qp_mailbox.schedule_queue, rc_schedule_queue).set(qp_mailbox.take_schedule_queue, true);
  }
  mailbox.set(qp_mailbox.remote_qpn, attributes.remote_qpn).set(qp_mailbox.qkey, attributes.qkey);
  mailbox.set(qp_mailbox.send_psn, attributes.send_psn).set(qp_mailbox.receive_psn, attributes.receive_psn);
  mailbox.set(qp_mailbox.retry_count, attributes.retry_count)
      .set(qp_mailbox.min_rnr_timer, attributes.min_rnr_timer);
  put_paths(mailbox, attributes, addressing);
  put_rdma(mailbox, attributes);
  mark_optional_fields(mailbox, kind, change);
}

QpAttributes attributes_of(const Image<QpMailbox>& mailbox, const QpAttributes& known,
                           const Addressing& addressing) {
  QpAttributes attributes = known;
  attributes.state = attributes.current_state = state_of(mailbox.get(qp_mailbox.state));
  attributes.draining = mailbox.get(qp_mailbox.state) == HwState::sq_draining;
  if (known.port == 0) return attributes;  // it went from reset straight to error

  const AlternatePath primary = path_at(mailbox, QpMailbox::primary_path_offset, addressing);
  attributes.port = primary.port;
  attributes.pkey_index = primary.pkey_index;
  attributes.qkey = mailbox.get(qp_mailbox.qkey);
  attributes.send_psn = mailbox.get(qp_mailbox.send_psn);
  if (known.mtu == 0) return attributes;  // it has no peer

  attributes.path = primary.address;
  attributes.ack_timeout = primary.ack_timeout;
  if (known.alternate) attributes.alternate = path_at(mailbox, QpMailbox::alternate_path_offset, addressing);
  attributes.migration = migration_of(mailbox.get(qp_mailbox.migration));
  attributes.mtu = mtu_bytes(mailbox.get(qp_mailbox.mtu_code));
  attributes.remote_qpn = mailbox.get(qp_mailbox.remote_qpn);
  attributes.receive_psn = mailbox.get(qp_mailbox.receive_psn);
  attributes.min_rnr_timer = mailbox.get(qp_mailbox.min_rnr_timer);
  attributes.retry_count = mailbox.get(qp_mailbox.retry_count);
  attributes.rnr_retry_count =
      mailbox.part<layout::QpPath>(QpMailbox::primary_path_offset).get(qp_path.rnr_retry);
  if (known.initiator_depth > 0)
    attributes.initiator_depth = 1U << mailbox.get(qp_mailbox.log_initiator_depth);
  if (known.responder_depth > 0)
    attributes.responder_depth = 1U << mailbox.get(qp_mailbox.log_responder_depth);
  return attributes;
}

}  // namespace barehca::mthca
