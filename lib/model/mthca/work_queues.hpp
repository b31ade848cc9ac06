// What a QP needs of its rings, in either mode.
#pragma once

#include "lib/model/firmware/command.hpp"
#include "lib/model/mthca/layout/completions.hpp"
#include "lib/model/mthca/layout/contexts.hpp"
#include "lib/model/mthca/layout/wqe.hpp"
#include "lib/model/transport/work.hpp"

namespace barehca::model::mthca {

struct Hca;

/// No WQE is larger, whatever the stride: its size is 6 bits of 16-byte units.
inline constexpr u32 largest_wqe = 1024;

/// In place of the opcode, in the links of an SRQ and of Tavor mode's receive queues.
inline constexpr u32 receive_link_marker = 1;

/// How often the card reads a batch of sends at its doorbell, and not as it gets to each WQE.
inline constexpr double chance_of_early_fetch = 0.5;

/// What a completion needs to know of its WQE. It travels through the engine as a request's tag.
struct WqeTag {
  u32 address;
  u8 units;
  WqeOpcode opcode;
  bool signalled;
  bool is_last_slot;

  static WqeTag from(u64 tag) { return std::bit_cast<WqeTag>(tag); }
  [[nodiscard]] u64 packed() const { return std::bit_cast<u64>(*this); }
};

/// A send WQE as the card read it: the link that led to it, in place of its own, and then its segments.
struct FetchedWqe {
  ConstBytes bytes;  // empty if it could not be read
  WqeTag tag;
};

/// A QP's send ring, and its receive ring unless it has an SRQ.
class QpRings : Immovable {
 public:
  virtual ~QpRings() = default;

  virtual std::optional<FetchedWqe> fetch_send() = 0;

  /// `flushing` skips the scatter list, whose memory may be gone.
  virtual bool fetch_receive(transport::ReceiveRequest& request, transport::SegmentList& data,
                             bool flushing) = 0;

  /// Adds what the mode puts in the error CQE of the oldest WQE. False if the WQE gets none of its own.
  virtual bool finish_error_cqe(const transport::Completion& completion, Image<ErrorCqe>& entry) = 0;

  /// The oldest fetched WQE of this completion's ring is finished.
  virtual void retire(const transport::Completion& completion) = 0;

  /// Sets the fields of the QP's context that the rings keep.
  virtual void describe(Image<Qpc>& context) const = 0;
};

/// A linked list, which the driver extends with each WQE that has completed.
class SharedReceiveQueue : Immovable {
 public:
  virtual ~SharedReceiveQueue() = default;

  [[nodiscard]] u32 number() const { return number_; }
  [[nodiscard]] u32 pd() const { return pd_; }

  virtual bool fetch(transport::ReceiveRequest& request, transport::SegmentList& data) = 0;

  virtual void arm(const Command& command) = 0;
  virtual void query(const Command& command) = 0;
  virtual void close(const Command& command) = 0;

 protected:
  SharedReceiveQueue(u32 number, u32 pd) : number_{number}, pd_{pd} {}

 private:
  u32 number_;
  u32 pd_;
};

}  // namespace barehca::model::mthca
