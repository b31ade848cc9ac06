// What the engine needs from a family's registers, tables and rings. From inside these calls a front end
// may use only QueuePair::fail(), QueuePair::notify_send() and what is const.
#pragma once

#include "lib/base/immovable.hpp"
#include "lib/model/transport/work.hpp"

namespace barehca::model::transport {

/// Numbered as the types of Mellanox event queue entries, which all families share.
enum class QpEvent : u8 {
  path_migrated = 0x01,
  communication_established = 0x02,
  send_queue_drained = 0x03,
  catastrophic_error = 0x05,
  path_migration_failed = 0x07,
  invalid_request = 0x10,
  access_error = 0x11,
  last_wqe_reached = 0x13,
};

/// One QP's rings and completion queues.
class WorkQueues : Immovable {
 public:
  /// Consumes the next send WQE into the two arguments, which arrive cleared. False if there is none.
  /// Each WQE is fetched once and completed once, in order, unless the QP is destroyed first.
  virtual bool fetch_send(SendRequest& request, SegmentList& data) = 0;

  /// The same for the receive queue or the SRQ, called as a message arrives. Receives have no doorbell,
  /// so a QP in error that has a queue of its own also asks now and then, to flush late ones.
  virtual bool fetch_receive(ReceiveRequest& request, SegmentList& data) = 0;

  /// Called for every WQE, unsignalled ones too.
  virtual void complete(const Completion& completion) = 0;

  virtual void raise(QpEvent event) = 0;

 protected:
  ~WorkQueues() = default;
};

enum class Right : u8 { local_read, local_write, remote_read, remote_write, remote_atomic };

struct MemoryAccess {
  u32 key;
  u32 pd;
  u64 address;
  u64 length;  // never zero; a peer can make address + length wrap
  Right right;
};

/// What a card has once.
class FrontEnd : Immovable {
 public:
  /// Checks the key, domain, right and bounds of the whole access, and returns its first contiguous
  /// piece, from Card::dma_piece(). Empty refuses it, which is a completion status and breaks no rule.
  virtual Bytes reach(const MemoryAccess& access) = 0;

  /// Appends the numbers of the QPs attached to a group.
  virtual void multicast_members(const wire::Gid& group, std::vector<u32>& qpns) = 0;

  /// A port became Active, or its link went down after it had been. No other change is announced.
  virtual void port_changed(u32 port, bool active) = 0;

 protected:
  ~FrontEnd() = default;
};

}  // namespace barehca::model::transport
