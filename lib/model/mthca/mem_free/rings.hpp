#pragma once

#include "lib/model/mthca/mem_free/receive_queues.hpp"
#include "lib/model/mthca/mem_free/send_queue.hpp"

namespace barehca::model::mthca::mem_free {

/// Rings whose place and size the card knows, with a counter for each in a doorbell record.
class Rings final : public QpRings {
 public:
  Rings(Hca& hca, UarContexts& records, u32 qpn, const Image<Qpc>& context);

  SendQueue& sends() { return sends_; }

  std::optional<FetchedWqe> fetch_send() override { return sends_.fetch(); }
  bool fetch_receive(transport::ReceiveRequest& request, transport::SegmentList& data,
                     bool flushing) override {
    return receives_->fetch(request, data, flushing);
  }
  bool finish_error_cqe(const transport::Completion& completion, Image<ErrorCqe>& entry) override;
  void retire(const transport::Completion& completion) override;
  void describe(Image<Qpc>& context) const override;

 private:
  Hca& hca_;
  SendQueue sends_;
  std::optional<ReceiveQueue> receives_;
};

}  // namespace barehca::model::mthca::mem_free
