#include "lib/verbs/qp_rules.hpp"

#include <algorithm>

#include "lib/base/fail.hpp"
#include "lib/verbs/checks.hpp"

namespace barehca::verbs {
namespace {

using enum QpState;

/// A set of QpChange's fields.
using Fields = u32;
constexpr Fields assume = 1U << 0;
constexpr Fields port = 1U << 1;
constexpr Fields pkey_index = 1U << 2;
constexpr Fields allow = 1U << 3;
constexpr Fields qkey = 1U << 4;
constexpr Fields path = 1U << 5;
constexpr Fields mtu = 1U << 6;
constexpr Fields remote_qpn = 1U << 7;
constexpr Fields receive_psn = 1U << 8;
constexpr Fields send_psn = 1U << 9;
constexpr Fields initiator_depth = 1U << 10;
constexpr Fields responder_depth = 1U << 11;
constexpr Fields min_rnr_timer = 1U << 12;
constexpr Fields ack_timeout = 1U << 13;
constexpr Fields retry_count = 1U << 14;
constexpr Fields rnr_retry_count = 1U << 15;
constexpr Fields alternate = 1U << 16;
constexpr Fields migration = 1U << 17;
constexpr Fields notify_when_drained = 1U << 18;

struct FieldUse {
  Fields field;
  const char* name;
  bool given;
};

auto fields_in(const QpChange& change) {
  return std::to_array<FieldUse>({
      {assume, "assume", change.assume.has_value()},
      {port, "port", change.port.has_value()},
      {pkey_index, "pkey_index", change.pkey_index.has_value()},
      {allow, "allow", change.allow.has_value()},
      {qkey, "qkey", change.qkey.has_value()},
      {path, "path", change.path.has_value()},
      {mtu, "mtu", change.mtu.has_value()},
      {remote_qpn, "remote_qpn", change.remote_qpn.has_value()},
      {receive_psn, "receive_psn", change.receive_psn.has_value()},
      {send_psn, "send_psn", change.send_psn.has_value()},
      {initiator_depth, "initiator_depth", change.initiator_depth.has_value()},
      {responder_depth, "responder_depth", change.responder_depth.has_value()},
      {min_rnr_timer, "min_rnr_timer", change.min_rnr_timer.has_value()},
      {ack_timeout, "ack_timeout", change.ack_timeout.has_value()},
      {retry_count, "retry_count", change.retry_count.has_value()},
      {rnr_retry_count, "rnr_retry_count", change.rnr_retry_count.has_value()},
      {alternate, "alternate", change.alternate.has_value()},
      {migration, "migration", change.migration.has_value()},
      {notify_when_drained, "notify_when_drained", change.notify_when_drained},
  });
}

/// The fields that mean anything to a transport. A step's lists are cut down to these.
Fields fields_of(Transport transport) {
  constexpr Fields common = assume | port | pkey_index | send_psn | notify_when_drained;
  constexpr Fields connected = common | allow | path | mtu | remote_qpn | receive_psn | alternate | migration;
  if (transport == Transport::ud) return common | qkey;
  return transport == Transport::uc ? connected : ~qkey;
}

struct Step {
  QpState from;
  QpState to;
  Fields required = 0;
  Fields optional = 0;
};

constexpr Fields requester = ack_timeout | retry_count | rnr_retry_count | initiator_depth;
constexpr Fields live = allow | qkey | alternate | migration | min_rnr_timer;

/// Apart from those to reset and to error, which take no attributes.
constexpr auto steps = std::to_array<Step>({
    {reset, init, port | pkey_index | allow | qkey},
    {init, init, 0, port | pkey_index | allow | qkey},
    {init, ready_to_receive, path | mtu | remote_qpn | receive_psn | responder_depth | min_rnr_timer,
     pkey_index | allow | qkey | alternate},
    {ready_to_receive, ready_to_send, send_psn | requester, assume | live},
    {ready_to_send, ready_to_send, 0, assume | live},
    {ready_to_send, send_drained, 0, notify_when_drained},
    {send_drained, send_drained, 0, live | requester | port | pkey_index | path | responder_depth},
    {send_drained, ready_to_send, 0, assume | live},
    {send_error, ready_to_send, 0, assume | allow | qkey},
});

std::optional<Step> find_step(Transport transport, QpState from, QpState to) {
  if (to == reset || (to == error && from != reset)) return Step{from, to};
  // A failed send takes an RC queue pair straight to error.
  if (from == send_error && transport == Transport::rc) return std::nullopt;
  const auto* found = std::find_if(steps.begin(), steps.end(),
                                   [&](const Step& step) { return step.from == from && step.to == to; });
  if (found == steps.end()) return std::nullopt;
  Step step{from, to, found->required & fields_of(transport), found->optional & fields_of(transport)};
  if (from == send_drained && transport != Transport::rc) step.optional &= ~port;
  return step;
}

void append(std::string& list, const char* name) { list.append(list.empty() ? "" : ", ").append(name); }

}  // namespace

void check_transition(Transport transport, QpState from, QpState to, const QpChange& change) {
  const std::optional<Step> step = find_step(transport, from, to);
  if (!step) {
    fail(std::errc::invalid_argument,
         "a QP of type {} cannot go from {} to {}; the way is reset, init, ready_to_receive, ready_to_send",
         name_of(transport), describe(from), describe(to));
  }
  std::string missing;
  std::string surplus;
  for (const auto& [field, name, given] : fields_in(change)) {
    if (!given && (field & step->required) != 0) append(missing, name);
    if (given && (field & (step->required | step->optional)) == 0) append(surplus, name);
  }
  if (missing.empty() && surplus.empty()) return;
  fail(std::errc::invalid_argument, "on {}, the step from {} to {} {}{}{}", name_of(transport),
       describe(from), describe(to), missing.empty() ? "" : "needs " + missing,
       missing.empty() || surplus.empty() ? "" : " and ", surplus.empty() ? "" : "does not take " + surplus);
}

void check_values(const DeviceInfo& device, const QpChange& change) {
  constexpr u32 max_timer = 31;
  constexpr u32 max_retries = 7;
  const Limits& limits = device.limits;
  if (change.port) check_port(device, "port", *change.port);
  if (change.pkey_index) check_index("pkey_index", *change.pkey_index, limits.pkeys);
  if (change.allow) check_access("allow", *change.allow);
  if (change.path) check_address(device, "path", *change.path);
  if (change.mtu) check_mtu("mtu", *change.mtu, limits.mtu);
  check_at_most("remote_qpn", value_of(change.remote_qpn.value_or(Qpn{})), max_24_bits);
  check_at_most("receive_psn", change.receive_psn.value_or(0), max_24_bits);
  check_at_most("send_psn", change.send_psn.value_or(0), max_24_bits);
  check_at_most("initiator_depth", change.initiator_depth.value_or(0), limits.initiator_depth);
  check_at_most("responder_depth", change.responder_depth.value_or(0), limits.responder_depth);
  check_at_most("min_rnr_timer", change.min_rnr_timer.value_or(0), max_timer);
  check_at_most("ack_timeout", change.ack_timeout.value_or(0), max_timer);
  check_at_most("retry_count", change.retry_count.value_or(0), max_retries);
  check_at_most("rnr_retry_count", change.rnr_retry_count.value_or(0), max_retries);
  if (change.migration) check_at_most("migration", value_of(*change.migration), value_of(Migration::armed));
  if (change.alternate) {
    check_capability(device, Capability::path_migration, "path migration");
    check_address(device, "alternate.address", change.alternate->address);
    check_port(device, "alternate.port", change.alternate->port);
    check_index("alternate.pkey_index", change.alternate->pkey_index, limits.pkeys);
    check_at_most("alternate.ack_timeout", change.alternate->ack_timeout, max_timer);
  }
}

}  // namespace barehca::verbs
