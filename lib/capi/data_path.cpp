// Posting and polling: the C structures are the C++ ones under other names, so nothing is converted.

// Or GCC takes each Posted apart and builds it again, and then makes no tail call.
#ifndef __clang__
#pragma GCC optimize("no-tree-sra")
#endif

#include "lib/capi/boundary.hpp"
#include "lib/capi/handles.hpp"

using namespace barehca;

// Defines bhca_post_NAME and bhca_post_NAMEs. They take the C++ types, under the C symbols, because GCC
// makes a tail call only if the return types are the very same.
#define DEFINE_POSTS(name, queue, Kind)                                                                   \
  BHCA_API Posted post_one(bhca_##queue& into, const Kind& request) noexcept asm("bhca_post_" name);      \
  BHCA_API Posted post_burst(bhca_##queue& into, const Kind* burst,                                       \
                             size_t count) noexcept asm("bhca_post_" name "s");                           \
  Posted post_one(bhca_##queue& into, const Kind& request) noexcept { return into.handle.post(request); } \
  Posted post_burst(bhca_##queue& into, const Kind* burst, size_t count) noexcept {                       \
    return into.handle.post(std::span{burst, count});                                                     \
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

size_t bhca_poll(bhca_cq* cq, bhca_completion* into, size_t room) {
  return cq->handle.poll({reinterpret_cast<Completion*>(into), room});
}

const char* bhca_describe_refusal(uint32_t refusal) { return describe(Refusal{refusal}); }

const char* bhca_describe_status(uint8_t status) { return describe(Status{status}); }

int bhca_check_posted(bhca_posted posted) {
  return capi::guarded([&] { check(std::bit_cast<Posted>(posted)); });
}

int bhca_check_completion(const bhca_completion* completion) {
  return capi::guarded([&] { check(std::bit_cast<Completion>(capi::required(completion, "completion"))); });
}
