#include "lib/cm/describe.hpp"

#include "lib/base/fail.hpp"

namespace barehca {
namespace {

struct Meaning {
  const char* text;
  std::errc code;
  const char* remedy;
};

/// Each table is in the order of its enumeration.
constexpr auto causes = std::to_array<Meaning>({
    {"none", std::errc::not_connected, "wait for its outcome"},
    {"ended by this program", std::errc::connection_aborted, "make a new one"},
    {"refused or ended by the peer", std::errc::connection_refused, "info() has its reason and private data"},
    {"nobody listens there", std::errc::connection_refused,
     "start the server, and check the port or service id"},
    {"nobody answers for the IP address", std::errc::host_unreachable,
     "check the address, and that the peer's port has it"},
    {"no path to the peer", std::errc::host_unreachable,
     "check that the peer's port is active, and that a subnet manager runs"},
    {"no answer in time", std::errc::timed_out, "check that the peer runs, and that it takes its events"},
    {"stale connection", std::errc::connection_reset, "connect again, or with another queue pair"},
    {"the port lost its link or its LID", std::errc::network_down, "call wait_active(), then connect again"},
    {"the card or the queue pair failed", std::errc::io_error, "see the device's log and events"},
});
static_assert(causes.size() == value_of(Cause::failed) + 1);

constexpr auto kinds = std::to_array<const char*>(
    {"request", "reply", "established", "rejected", "unreachable", "disconnected", "time-wait ended"});
static_assert(kinds.size() == value_of(ConnectionEventKind::time_wait_ended) + 1);

}  // namespace

const char* describe(Cause cause) noexcept {
  return value_of(cause) < causes.size() ? causes[value_of(cause)].text : "unknown";
}

const char* describe(ConnectionEventKind kind) noexcept {
  return value_of(kind) < kinds.size() ? kinds[value_of(kind)] : "unknown";
}

std::string cm::peer_text(const ConnectionInfo& info) {
  return info.peer_address ? info.peer_address->text() : fmt::format("service {:#x}", info.service_id);
}

void cm::fail_as_ended(const ConnectionInfo& info) {
  const Meaning& meaning = causes.at(value_of(info.cause));
  fail(meaning.code, "no connection with {}: {}; {}", peer_text(info), meaning.text, meaning.remedy);
}

}  // namespace barehca
