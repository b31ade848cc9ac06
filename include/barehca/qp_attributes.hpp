// A queue pair's sizes, states and attributes.
#pragma once

#include <barehca/export.h>

#include <barehca/types.hpp>

namespace barehca {

struct QpSizes {
  std::uint32_t send_depth = 128;
  std::uint32_t receive_depth = 128;
  std::uint32_t gather = 1;   ///< Local slices in one request of the send queue.
  std::uint32_t scatter = 1;  ///< Slices in one receive.
  std::uint32_t inline_bytes = 0;

  bool operator==(const QpSizes&) const = default;
};

enum class QpState : std::uint8_t {
  reset,
  init,
  ready_to_receive,
  ready_to_send,
  send_drained,
  send_error,
  error,
};

BHCA_API const char* describe(QpState state) noexcept;

enum class Migration : std::uint8_t { migrated, rearm, armed };

struct AlternatePath {
  Address address;
  std::uint8_t port = 1;
  std::uint16_t pkey_index = 0;
  std::uint8_t ack_timeout = 14;

  bool operator==(const AlternatePath&) const = default;
};

/// One step of InfiniBand's QP state machine. docs/api-queue-pairs.md has what each needs and allows.
struct QpChange {
  std::optional<QpState> state;   ///< Left out: stay in this state.
  std::optional<QpState> assume;  ///< The state to take the QP to be in, on the way to ready_to_send.
  std::optional<std::uint8_t> port;
  std::optional<std::uint16_t> pkey_index;
  std::optional<Access> allow;  ///< What the peer may do.
  std::optional<std::uint32_t> qkey;
  std::optional<Address> path;
  std::optional<std::uint32_t> mtu;  ///< Bytes.
  std::optional<Qpn> remote_qpn;
  std::optional<std::uint32_t> receive_psn;
  std::optional<std::uint32_t> send_psn;
  std::optional<std::uint32_t> initiator_depth;  ///< Reads and atomics that this side has in flight.
  std::optional<std::uint32_t> responder_depth;  ///< Those that the peer may have in flight.
  std::optional<std::uint8_t> min_rnr_timer;     ///< InfiniBand's code, 0 to 31.
  std::optional<std::uint8_t> ack_timeout;       ///< 4.096 us times 2^n, n up to 31; 0 waits for ever.
  std::optional<std::uint8_t> retry_count;       ///< 0 to 7.
  std::optional<std::uint8_t> rnr_retry_count;   ///< 0 to 7; 7 retries for ever.
  std::optional<AlternatePath> alternate;
  std::optional<Migration> migration;
  bool notify_when_drained = false;  ///< On the way to send_drained: raise EventKind::qp_drained.
};

struct QpAttributes {
  QpState state = QpState::reset;
  QpState current_state = QpState::reset;  ///< Always equal to `state`, as libibverbs has both.
  bool draining = false;
  std::uint8_t port = 0;
  std::uint16_t pkey_index = 0;
  Access allow = Access::none;
  std::uint32_t qkey = 0;
  Address path;
  std::uint32_t mtu = 0;
  Qpn remote_qpn{};
  std::uint32_t receive_psn = 0;
  std::uint32_t send_psn = 0;
  std::uint32_t initiator_depth = 0;
  std::uint32_t responder_depth = 0;
  std::uint8_t min_rnr_timer = 0;
  std::uint8_t ack_timeout = 0;
  std::uint8_t retry_count = 0;
  std::uint8_t rnr_retry_count = 0;
  std::optional<AlternatePath> alternate;
  Migration migration = Migration::migrated;
};

struct QpCreation {
  Transport transport = Transport::rc;
  QpSizes sizes;  ///< What was granted.
  std::uint32_t send_cq = 0;
  std::uint32_t receive_cq = 0;
  std::optional<std::uint32_t> srq;
};

enum class QpQuery : std::uint32_t {
  creation = 1,    ///< Sends the card no command.
  attributes = 2,  ///< Asks the card, unless the QP is in reset.
  all = 3,
};
template <>
inline constexpr bool is_flag_set<QpQuery> = true;

/// Holds the parts that were asked for.
struct QpReport {
  std::optional<QpCreation> creation;
  std::optional<QpAttributes> attributes;
};

/// Kept in software since creation. A request counts as finished once a poll has freed its slot.
struct QpCounters {
  std::uint64_t sends_posted = 0;
  std::uint64_t sends_finished = 0;
  std::uint64_t receives_posted = 0;
  std::uint64_t receives_finished = 0;
  std::uint64_t failed_completions = 0;
  std::uint64_t refused_posts = 0;
};

}  // namespace barehca
