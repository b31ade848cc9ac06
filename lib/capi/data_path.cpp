// Posting and polling: the C structures are the C++ ones under other names, so nothing is converted.

#include "lib/capi/boundary.hpp"
#include "lib/capi/handles.hpp"

using namespace barehca;

struct detail::Rings {
  template <class Kind, class Handle>
  static auto* queue(const Handle& handle) noexcept {
    if constexpr (SendKind<Kind>) {
      return handle.send_;
    } else {
      return handle.receive_;
    }
  }

  template <class Kind, class Queue>
  static const Entry<Queue, Kind>& entry(const Queue* queue) noexcept {
    return *queue->path;
  }

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Winvalid-offsetof"  // only because a base class has a member too
  static_assert(offsetof(bhca_cq, handle) + offsetof(CompletionQueue, ring_) ==
                offsetof(bhca_detail_cq, ring));
#pragma GCC diagnostic pop
};

// Defines bhca_post_NAME and bhca_post_NAMEs, under those symbols. A bhca_posted is returned in a register
// just as a Packed is, and GCC makes a tail call only if the return types are the very same.
#define DEFINE_POSTS(name, owner, Kind)                                                                      \
  BHCA_API detail::Packed post_one(bhca_##owner& into, const Kind* request) noexcept asm("bhca_post_" name); \
  BHCA_API detail::Packed post_burst(bhca_##owner& into, const Kind* burst,                                  \
                                     size_t count) noexcept asm("bhca_post_" name "s");                      \
  detail::Packed post_one(bhca_##owner& into, const Kind* request) noexcept {                                \
    auto* const queue = detail::Rings::queue<Kind>(into.handle);                                             \
    return detail::Rings::entry<Kind>(queue).one(queue, request);                                            \
  }                                                                                                          \
  detail::Packed post_burst(bhca_##owner& into, const Kind* burst, size_t count) noexcept {                  \
    auto* const queue = detail::Rings::queue<Kind>(into.handle);                                             \
    return detail::Rings::entry<Kind>(queue).burst(queue, burst, count);                                     \
  }

DEFINE_POSTS("send", qp, Send)
DEFINE_POSTS("write", qp, Write)
DEFINE_POSTS("read", qp, Read)
DEFINE_POSTS("datagram", qp, Datagram)
DEFINE_POSTS("compare_swap", qp, CompareSwap)
DEFINE_POSTS("fetch_add", qp, FetchAdd)
DEFINE_POSTS("request", qp, Request)
DEFINE_POSTS("receive", qp, Receive)
DEFINE_POSTS("scatter_receive", qp, ScatterReceive)
DEFINE_POSTS("srq_receive", srq, Receive)
DEFINE_POSTS("srq_scatter_receive", srq, ScatterReceive)

size_t(bhca_poll)(bhca_cq* cq, bhca_completion* into, size_t room) { return bhca_poll(cq, into, room); }

const char* bhca_describe_refusal(uint32_t refusal) { return describe(Refusal{refusal}); }

const char* bhca_describe_status(uint8_t status) { return describe(Status{status}); }

int bhca_check_posted(bhca_posted posted) {
  return capi::guarded([&] { check(std::bit_cast<Posted>(posted)); });
}

int bhca_check_completion(const bhca_completion* completion) {
  return capi::guarded([&] { check(std::bit_cast<Completion>(capi::required(completion, "completion"))); });
}
