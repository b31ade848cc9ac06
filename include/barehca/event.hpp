#pragma once

#include <barehca/export.h>

#include <cstdint>

namespace barehca {

enum class EventKind : std::uint8_t {
  port_active,
  port_down,
  port_lid_changed,
  port_pkeys_changed,
  port_gids_changed,
  port_sm_changed,
  port_reregister,  ///< The subnet manager wants multicast joins made again.
  qp_established,   ///< The first packet arrived in ready_to_receive.
  qp_drained,
  qp_migrated,
  qp_migration_failed,
  qp_invalid_request,   ///< The peer sent one; the QP is in error.
  qp_access_violation,  ///< The peer attempted one; the QP is in error.
  qp_fatal,
  qp_last_srq_receive,  ///< A QP in error will take no more from its SRQ.
  cq_error,             ///< It overflowed, or the card could not write it. It cannot be used again.
  srq_limit,
  srq_error,
  device_fatal,  ///< The card is stopped. Destroy everything and open it again.
  events_lost,   ///< Events were not collected in time.
};

BHCA_API const char* describe(EventKind kind) noexcept;

struct Event {
  EventKind kind;
  std::uint32_t number;  ///< Of the port, QP, CQ or SRQ that the kind names; otherwise 0.

  bool operator==(const Event&) const = default;
};

}  // namespace barehca
