#pragma once

#include "lib/model/mthca/tavor/receive_queues.hpp"
#include "lib/model/mthca/tavor/send_queue.hpp"

namespace barehca::model::mthca::tavor {

class Rings final : public QpRings {
 public:
  Rings(Hca& hca, const Image<Qpc>& context);

  SendQueue& sends() { return sends_; }

  /// Null for a QP on an SRQ.
  ReceiveQueue* receives() { return receives_.get(); }

  std::optional<FetchedWqe> fetch_send() override { return sends_.fetch(); }
  bool fetch_receive(transport::ReceiveRequest& request, transport::SegmentList& data,
                     bool flushing) override {
    return receives_->fetch(request, data, flushing);
  }
  bool finish_error_cqe(const transport::Completion& completion, Image<ErrorCqe>& entry) override;
  void retire(const transport::Completion& completion) override;
  void describe(Image<Qpc>& /*context*/) const override {}

 private:
  SendQueue sends_;
  std::unique_ptr<ReceiveQueue> receives_;
};

}  // namespace barehca::model::mthca::tavor
