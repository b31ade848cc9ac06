#pragma once

#include "lib/model/transport/front_end.hpp"

namespace barehca::model::transport {

/// `smi` and `gsi` are QP0 and QP1 of a port, whose sends are raw packets.
enum class Service : u8 { rc, uc, ud, smi, gsi };

/// A QP in RESET does not exist in the engine. `draining` is SQD with sends still under way.
enum class QpState : u8 { init, rtr, rts, draining, sqd, sqe, error };

enum class Migration : u8 { migrated, rearm, armed };

/// What is fixed from INIT to RESET.
struct QpSetup {
  u32 qpn;  // all 24 bits; for QP0 and QP1 it appears only in reports
  Service service;
  u32 pd;
  std::optional<u32> srq_pd;  // set if receives come from an SRQ: the domain of their keys
};

/// Counts and sizes are plain numbers, not logarithms. Each is honoured literally.
struct QpAttributes {
  Path path;  // datagram QPs use its port and P_Key index
  Path alternate;
  Migration migration = Migration::migrated;
  u32 qkey = 0;
  u32 remote_qpn = 0;
  u32 mtu = 256;
  u64 max_message = u64{1} << 31;

  u32 send_psn = 0;  // taken only from RTR to RTS
  u8 retries = 0;
  u32 reads_in_flight = 1;     // with atomics
  u32 messages_in_flight = 1;  // the flight limit
  u32 ack_interval = 1;        // besides a message's last packet, every so many ask for an ACK
  bool may_write = false;      // a request that is not enabled ends with local_qp_operation
  bool may_read = false;
  bool may_atomic = false;

  u32 receive_psn = 0;  // taken only from INIT to RTR
  u8 min_rnr_timer = 0;
  u32 responder_depth = 1;
  bool allow_write = false;
  bool allow_read = false;
  bool allow_atomic = false;

  bool announce_drain = false;  // on the way to SQD
};

/// Destroying it is the move to RESET: work under way is dropped and nothing more is completed.
class QueuePair : Immovable {
 public:
  virtual ~QueuePair() = default;

  /// A QP enters `sqd`, `sqe` and `error` by itself.
  [[nodiscard]] virtual QpState state() const = 0;

  /// As they are now, with the next PSNs and after any migration.
  [[nodiscard]] virtual QpAttributes attributes() const = 0;

  /// Pass attributes() with the changes that this transition latches; the front end has checked that the
  /// transition is legal. Ask for `sqd` to drain. Changing `migration` from armed to migrated moves to the
  /// alternate path. Entering `error` flushes both queues before this returns.
  virtual void modify(QpState to, const QpAttributes& attributes) = 0;

  /// A send doorbell rang. WQEs are fetched later, from World::run().
  virtual void notify_send() = 0;

  /// For a fault that the front end found, such as a dead CQ: the QP will enter `error` and raise
  /// `catastrophic_error`, unless it is in error already.
  virtual void fail() = 0;
};

}  // namespace barehca::model::transport
