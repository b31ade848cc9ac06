// Between a QP's attributes and the fields that every family's context has, under the same names.
#pragma once

#include <algorithm>
#include <barehca/qp_attributes.hpp>

#include "drivers/common/firmware/card_limits.hpp"

namespace barehca::common {

/// By QpState.
inline constexpr std::array hw_states{HwState::reset,      HwState::init,     HwState::rtr,  HwState::rts,
                                      HwState::sq_drained, HwState::sq_error, HwState::error};

/// By Migration.
inline constexpr std::array hw_migrations{HwMigration::migrated, HwMigration::rearm, HwMigration::armed};

inline QpState state_of(HwState state) {
  if (state == HwState::sq_draining) return QpState::send_drained;
  const auto* found = std::ranges::find(hw_states, state);
  return found == hw_states.end() ? QpState::error : static_cast<QpState>(found - hw_states.begin());
}

inline Migration migration_of(HwMigration migration) {
  const auto* found = std::ranges::find(hw_migrations, migration);
  return found == hw_migrations.end() ? Migration::migrated
                                      : static_cast<Migration>(found - hw_migrations.begin());
}

inline AlternatePath primary_path(const QpAttributes& attributes) {
  return {attributes.path, attributes.port, attributes.pkey_index, attributes.ack_timeout};
}

/// The card takes the fields that a transition requires, and the optional ones that `change` names.
template <class Mailbox>
void put_attributes(const Mailbox& fields, Image<Mailbox>& mailbox, const QpAttributes& attributes,
                    const QpChange& change) {
  mailbox.set(fields.state, hw_states[value_of(attributes.state)]);
  mailbox.set(fields.migration, hw_migrations[value_of(change.migration.value_or(Migration::migrated))]);
  mailbox.set(fields.remote_qpn, attributes.remote_qpn).set(fields.qkey, attributes.qkey);
  mailbox.set(fields.send_psn, attributes.send_psn).set(fields.receive_psn, attributes.receive_psn);
  mailbox.set(fields.retry_count, attributes.retry_count).set(fields.min_rnr_timer, attributes.min_rnr_timer);

  // Depths are logarithms, so only the rights can say "none".
  const bool responds = attributes.responder_depth > 0;
  mailbox.set(fields.log_initiator_depth, log2_up(attributes.initiator_depth));
  mailbox.set(fields.log_responder_depth, log2_up(attributes.responder_depth));
  mailbox.set(fields.remote_write, has(attributes.allow, Access::remote_write));
  mailbox.set(fields.remote_read, responds && has(attributes.allow, Access::remote_read));
  mailbox.set(fields.remote_atomic, responds && has(attributes.allow, Access::remote_atomic));

  const auto mark = [&](const auto& field, const auto& given) {
    mailbox.set(field, static_cast<bool>(given));
  };
  const bool rights = change.allow || change.responder_depth;
  mark(fields.take_remote_read, rights);
  mark(fields.take_remote_write, rights);
  mark(fields.take_remote_atomic, rights);
  mark(fields.take_pkey_index, change.pkey_index);
  mark(fields.take_qkey, change.qkey);
  mark(fields.take_primary_path, change.path);
  mark(fields.take_alternate_path, change.alternate);
  mark(fields.take_migration, change.migration);
  mark(fields.take_min_rnr_timer, change.min_rnr_timer);
  mark(fields.take_initiator_depth, change.initiator_depth);
  mark(fields.take_responder_depth, change.responder_depth);
  mark(fields.take_retry_count, change.retry_count);
  mark(fields.take_ack_timeout, change.ack_timeout);
  mark(fields.take_rnr_retry, change.rnr_retry_count);
}

/// The parts of a context that families lay out differently.
struct QueriedPaths {
  AlternatePath primary;
  AlternatePath alternate;
  u8 rnr_retry_count;
};

template <class Mailbox>
QpAttributes attributes_of(const Mailbox& fields, const Image<Mailbox>& mailbox, const QueriedPaths& paths,
                           const QpAttributes& known) {
  QpAttributes attributes = known;
  attributes.state = attributes.current_state = state_of(mailbox.get(fields.state));
  attributes.draining = mailbox.get(fields.state) == HwState::sq_draining;
  if (known.port == 0) return attributes;  // it went from reset straight to error

  attributes.pkey_index = paths.primary.pkey_index;
  attributes.qkey = mailbox.get(fields.qkey);
  attributes.send_psn = mailbox.get(fields.send_psn);
  if (known.mtu == 0) return attributes;  // it has no peer

  attributes.port = paths.primary.port;
  attributes.path = paths.primary.address;
  attributes.ack_timeout = paths.primary.ack_timeout;
  attributes.rnr_retry_count = paths.rnr_retry_count;
  if (known.alternate) attributes.alternate = paths.alternate;
  attributes.migration = migration_of(mailbox.get(fields.migration));
  attributes.mtu = mtu_bytes(mailbox.get(fields.mtu_code));
  attributes.remote_qpn = mailbox.get(fields.remote_qpn);
  attributes.receive_psn = mailbox.get(fields.receive_psn);
  attributes.min_rnr_timer = mailbox.get(fields.min_rnr_timer);
  attributes.retry_count = mailbox.get(fields.retry_count);
  if (known.initiator_depth > 0) attributes.initiator_depth = 1U << mailbox.get(fields.log_initiator_depth);
  if (known.responder_depth > 0) attributes.responder_depth = 1U << mailbox.get(fields.log_responder_depth);
  return attributes;
}

}  // namespace barehca::common
