#pragma once

#include <memory>

#include "lib/model/transport/work.hpp"

namespace barehca::model::transport {

/// A send request from its fetch to its completion.
struct Work {
  SendRequest request;
  SegmentList data;
  Status status = Status::success;
  u64 first = 0;  // sequence numbers: PSNs that never wrap
  u64 end = 0;
  Work* next = nullptr;
};

/// Shared by a card's QPs, so that an idle QP holds none and a busy one allocates nothing.
class WorkPool {
 public:
  /// As good as new.
  Work& take() {
    if (spare_.empty()) return *all_.emplace_back(std::make_unique<Work>());
    Work& work = *spare_.back();
    spare_.pop_back();
    work.request = {};
    work.data.clear();
    work.next = nullptr;
    return work;
  }

  void give_back(Work& work) { spare_.push_back(&work); }

 private:
  std::vector<std::unique_ptr<Work>> all_;
  std::vector<Work*> spare_;
};

}  // namespace barehca::model::transport
