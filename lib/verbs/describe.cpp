// Words for the API's enumerations, and the errors that check() makes of the data path's values.
#include <barehca/device.hpp>

#include "lib/base/fail.hpp"

namespace barehca {
namespace {

struct Meaning {
  const char* text;
  std::errc code;
  const char* remedy;
};

constexpr Meaning unknown{"unknown", std::errc::invalid_argument, "the value did not come from this library"};

/// Each table is in the order of its enumeration.
constexpr auto refusals = std::to_array<Meaning>({
    {"posted", {}, ""},
    {"queue full", std::errc::not_enough_memory,
     "poll the CQ to free slots, and signal some of the requests"},
    {"too many segments", std::errc::argument_list_too_long,
     "ask for a larger gather or scatter at creation"},
    {"inline data too large", std::errc::message_size, "ask for more inline_bytes at creation"},
    {"message too large", std::errc::value_too_large, "split it; Limits has each transport's message_bytes"},
    {"wrong QP state", std::errc::not_connected, "sends need a connected QP, and receives one out of reset"},
    {"invalid request", std::errc::invalid_argument,
     "check its operation, flags and length against the transport"},
});
static_assert(refusals.size() == value_of(Refusal::invalid) + 1);

constexpr auto statuses = std::to_array<Meaning>({
    {"success", {}, ""},
    {"local length error", std::errc::message_size,
     "the message is longer than the receive buffer or the transport allows; on UD, add 40 bytes for the "
     "GRH"},
    {"local operation error", std::errc::invalid_argument, "check the request against the QP's attributes"},
    {"local protection error", std::errc::bad_address,
     "a slice must lie in a live region of the QP's domain, with local_write if the card writes it"},
    {"flushed", std::errc::operation_canceled, "the QP is in error; an earlier completion or event says why"},
    {"bad response", std::errc::protocol_error, "check that both sides were connected to each other"},
    {"local access error", std::errc::permission_denied,
     "the peer's write left its region or lacked the right"},
    {"remote invalid request", std::errc::protocol_error,
     "check the peer's receive size, its QP's rights and read depth, and an atomic's alignment"},
    {"remote access error", std::errc::permission_denied,
     "check the key, the bounds, and the rights of both the peer's region and its QP"},
    {"remote operation error", std::errc::io_error, "the peer's receive failed; see its completion"},
    {"retries exceeded", std::errc::timed_out,
     "check the cable, and that the peer's QP is alive and connected"},
    {"RNR retries exceeded", std::errc::no_buffer_space, "the peer has posted no receive"},
    {"remote aborted", std::errc::connection_aborted, "the peer gave the operation up"},
    {"card error", std::errc::io_error, "close the device and open it again"},
});
static_assert(statuses.size() == value_of(Status::card_error) + 1);

constexpr std::array qp_states{"reset",      "init", "ready_to_receive", "ready_to_send", "send_drained",
                               "send_error", "error"};
static_assert(qp_states.size() == value_of(QpState::error) + 1);

constexpr std::array port_states{"unknown", "down", "init", "armed", "active"};
static_assert(port_states.size() == value_of(PortState::active) + 1);

constexpr std::array event_kinds{
    "port active",         "port down",       "port LID changed",     "port P_Keys changed",
    "port GIDs changed",   "port SM changed", "port must reregister", "QP established",
    "QP drained",          "QP migrated",     "QP migration failed",  "QP invalid request",
    "QP access violation", "QP fatal error",  "QP last SRQ receive",  "CQ error",
    "SRQ limit reached",   "SRQ error",       "device fatal error",   "events lost",
};
static_assert(event_kinds.size() == value_of(EventKind::events_lost) + 1);

template <class Entry, std::size_t size, class Enum>
Entry look_up(const std::array<Entry, size>& table, Enum value, Entry otherwise) noexcept {
  return value_of(value) < size ? table[value_of(value)] : otherwise;
}

}  // namespace

const char* describe(Refusal refusal) noexcept { return look_up(refusals, refusal, unknown).text; }
const char* describe(Status status) noexcept { return look_up(statuses, status, unknown).text; }
const char* describe(QpState state) noexcept { return look_up(qp_states, state, unknown.text); }
const char* describe(PortState state) noexcept { return look_up(port_states, state, unknown.text); }
const char* describe(EventKind kind) noexcept { return look_up(event_kinds, kind, unknown.text); }

void check(Posted posted) {
  if (posted) return;
  const Meaning meaning = look_up(refusals, posted.why, unknown);
  fail(meaning.code, "request {} was refused: {}; {}", posted.count, meaning.text, meaning.remedy);
}

Completion check(const Completion& completion) {
  if (completion.ok()) return completion;
  const Meaning meaning = look_up(statuses, completion.status, unknown);
  fail(meaning.code, "the request with id {} on QP {:#x} failed: {} (vendor syndrome {:#x}); {}",
       completion.id, value_of(completion.qpn), meaning.text, completion.vendor_syndrome, meaning.remedy);
}

}  // namespace barehca
