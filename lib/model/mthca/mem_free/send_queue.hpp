#pragma once

#include "lib/model/mthca/mem_free/records.hpp"
#include "lib/model/mthca/mem_free/work_ring.hpp"

namespace barehca::model::mthca::mem_free {

/// Follows doorbells and links. The card reads a batch at its doorbell or only when it gets to each WQE,
/// by chance, and keeps what it read until the WQE completes.
class SendQueue : Immovable {
 public:
  SendQueue(Hca& hca, UarContexts& records, u32 qpn, const Image<Qpc>& context);

  /// False if nothing new was accepted.
  bool ring_doorbell(const Image<SendDoorbell>& doorbell);

  /// Accepts all that the record announces, as if its doorbells had rung.
  bool catch_up_with_record();

  /// For a doorbell that never reached the card, and was the last one rung.
  void check_last_doorbell(const Image<SendDoorbell>& doorbell) const;

  std::optional<FetchedWqe> fetch();

  /// The oldest fetched WQE is finished.
  void retire();

  [[nodiscard]] const WorkRing& ring() const { return ring_; }
  [[nodiscard]] u16 posted() const { return posted_; }

 private:
  bool accept(u16 count);
  void load_next();
  [[nodiscard]] bool check_link(u16 counter, const Image<WqeLink>& link) const;
  [[nodiscard]] Bytes copy_of(u16 counter);

  Hca& hca_;
  WorkRing ring_;
  Record record_;
  std::vector<u8> copies_;
  u16 posted_ = 0;  // each of these four is at least the next
  u16 loaded_ = 0;
  u16 fetched_ = 0;
  u16 retired_ = 0;
};

}  // namespace barehca::model::mthca::mem_free
