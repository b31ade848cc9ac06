#pragma once

#include "lib/model/mthca/tavor/chain.hpp"

namespace barehca::model::mthca::tavor {

/// Receive WQEs that doorbells announce by their first address and their count.
class ReceiveChain : Immovable {
 public:
  void ring_doorbell(const Image<ReceiveDoorbell>& doorbell);

  /// For doorbells in plain memory: accepts all that links lead to, and then checks the last doorbell,
  /// or takes it as rung if no link led anywhere. False if none did.
  bool follow_links();
  void take_last_doorbell(const Image<ReceiveDoorbell>& doorbell);

 protected:
  ReceiveChain(Hca& hca, u32 key, u32 pd, u32 base_high);
  ~ReceiveChain() = default;

  [[nodiscard]] Hca& hca() const { return hca_; }
  Chain& chain() { return chain_; }
  [[nodiscard]] const Chain& chain() const { return chain_; }

  /// Reads the WQE of this age.
  void decode(u32 age, transport::ReceiveRequest& request, transport::SegmentList& data, bool flushing);

 private:
  /// The size of the WQE that a link leads to; 0 if the link is not of this kind of queue.
  [[nodiscard]] virtual u32 bytes_behind(const Link& link) const = 0;
  [[nodiscard]] virtual ConstBytes used_part(ConstBytes wqe) const = 0;

  /// The tail's link, if it announces a further WQE.
  [[nodiscard]] virtual std::optional<Link> onward_link() const = 0;
  virtual void on_append() {}

  bool accept(const Link& link);

  Hca& hca_;
  u32 pd_;
  Chain chain_;
  u32 followed_ = 0;  // WQEs that follow_links() last found
};

/// Each link gives the size of the next WQE, so a scatter list needs no end.
class ReceiveQueue final : public ReceiveChain {
 public:
  ReceiveQueue(Hca& hca, const Image<Qpc>& context);

  bool fetch(transport::ReceiveRequest& request, transport::SegmentList& data, bool flushing);
  std::optional<u32> cover_with_error_cqe() { return chain().cover_with_error_cqe(); }
  void retire();

 private:
  [[nodiscard]] u32 bytes_behind(const Link& link) const override {
    return link.get(wqe_link.units) * wqe_unit;
  }
  [[nodiscard]] ConstBytes used_part(ConstBytes wqe) const override { return wqe; }
  [[nodiscard]] std::optional<Link> onward_link() const override { return chain().onward_link(); }

  u32 fetched_ = 0;
};

class Srq final : public SharedReceiveQueue, public ReceiveChain {
 public:
  Srq(Hca& hca, u32 number, const Image<Srqc>& context);

  [[nodiscard]] u32 uar() const { return context_.get(srqc.uar); }

  bool fetch(transport::ReceiveRequest& request, transport::SegmentList& data) override;

  void arm(const Command& command) override;
  void query(const Command& command) override;
  void close(const Command& command) override;

 private:
  [[nodiscard]] u32 bytes_behind(const Link& link) const override;
  [[nodiscard]] ConstBytes used_part(ConstBytes wqe) const override;
  [[nodiscard]] std::optional<Link> onward_link() const override;
  void on_append() override;

  Image<Srqc> context_;
  IcmEntry place_;
  Link tail_link_;  // as it was when posted: its address changes once the WQE is back among the free ones
};

}  // namespace barehca::model::mthca::tavor
