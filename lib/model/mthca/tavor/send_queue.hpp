#pragma once

#include "lib/model/mthca/tavor/chain.hpp"

namespace barehca::model::mthca::tavor {

/// A doorbell names the first WQE of a batch, and links without DBD lead to the rest.
class SendQueue : Immovable {
 public:
  SendQueue(Hca& hca, const Image<Qpc>& context);

  void ring_doorbell(const Image<SendDoorbell>& doorbell);

  /// For doorbells in plain memory: accepts all that links lead to, and then checks the last doorbell,
  /// or takes it as rung if no link led anywhere. False if none did.
  bool follow_links();
  void take_last_doorbell(const Image<SendDoorbell>& doorbell);

  std::optional<FetchedWqe> fetch();
  std::optional<u32> cover_with_error_cqe() { return chain_.cover_with_error_cqe(); }
  void retire();

 private:
  /// Returns how many WQEs it accepted.
  u32 accept_batch(const Link& first);
  void load(Chain::Wqe& wqe);

  Hca& hca_;
  Chain chain_;
  u32 fetched_ = 0;
  std::optional<Link> last_followed_;  // the first link of the last batch that follow_links() found
};

}  // namespace barehca::model::mthca::tavor
