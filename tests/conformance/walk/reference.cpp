#include "tests/conformance/walk/reference.hpp"

#include <algorithm>

namespace barehca::conformance {

void require(bool holds, const char* expected) {
  if (!holds) throw std::runtime_error{std::string{"expected "} + expected};
}

void ReferenceQueue::post(Pending request) {
  pending_.push_back(std::move(request));
  ++posted_;
}

void ReferenceQueue::complete(const Completion& completion, bool in_error) {
  while (!pending_.empty() && pending_.front().id != completion.id) {
    require(!pending_.front().signalled, "completions in the order posted");
    succeed();
  }
  require(!pending_.empty(), "a completion of a pending request");
  if (!completion.ok()) {
    if (!in_error || completion.status != Status::flushed) check(completion);
    flushing_ = true;
    ++failed_;
    pending_.pop_front();
    return;
  }
  const Pending& request = pending_.front();
  require(request.signalled, "no completion of an unsignalled request");
  require(completion.operation == request.operation, "the request's operation");
  if (request.operation != Operation::send && request.operation != Operation::write)
    require(completion.bytes == request.length, "the message's length");
  if (request.operation == Operation::receive) {
    const bool with_immediate = has(completion.flags, CompletionFlags::with_immediate);
    require(with_immediate ? completion.immediate == request.immediate : !request.immediate,
            "the message's immediate value");
  }
  succeed();
}

void ReferenceQueue::succeed() {
  const Pending& request = pending_.front();
  require(!flushing_, "a flush of each request after the first flush");
  require(!request.barred, "no request to run while drained or in error");
  require(std::ranges::equal(request.lands_in, request.bytes), "the message's bytes");
  pending_.pop_front();
}

void ReferenceQueue::lift_bars() {
  for (Pending& request : pending_) request.barred = false;
}

void ReferenceQueue::clear() {
  dropped_ += pending_.size();
  pending_.clear();
  flushing_ = false;
}

bool ReferenceQueue::owes_a_completion() const {
  return std::ranges::any_of(
      pending_, [this](const Pending& request) { return flushing_ || request.signalled || request.barred; });
}

}  // namespace barehca::conformance
