// Posting and polling: the C structures are the C++ ones under other names, so nothing is converted.
#include "lib/capi/boundary.hpp"
#include "lib/capi/handles.hpp"

using namespace barehca;

namespace {

template <class Kind, class Queue, class Request>
bhca_posted post(Queue* queue, const Request* request) noexcept {
  return std::bit_cast<bhca_posted>(queue->handle.post(*reinterpret_cast<const Kind*>(request)));
}

template <class Kind, class Queue, class Request>
bhca_posted post(Queue* queue, const Request* burst, size_t count) noexcept {
  return std::bit_cast<bhca_posted>(
      queue->handle.post(std::span{reinterpret_cast<const Kind*>(burst), count}));
}

}  // namespace

bhca_posted bhca_post_send(bhca_qp* qp, const bhca_send* request) { return post<Send>(qp, request); }

bhca_posted bhca_post_sends(bhca_qp* qp, const bhca_send* burst, size_t count) {
  return post<Send>(qp, burst, count);
}

bhca_posted bhca_post_write(bhca_qp* qp, const bhca_write* request) { return post<Write>(qp, request); }

bhca_posted bhca_post_writes(bhca_qp* qp, const bhca_write* burst, size_t count) {
  return post<Write>(qp, burst, count);
}

bhca_posted bhca_post_read(bhca_qp* qp, const bhca_read* request) { return post<Read>(qp, request); }

bhca_posted bhca_post_reads(bhca_qp* qp, const bhca_read* burst, size_t count) {
  return post<Read>(qp, burst, count);
}

bhca_posted bhca_post_datagram(bhca_qp* qp, const bhca_datagram* request) {
  return post<Datagram>(qp, request);
}

bhca_posted bhca_post_datagrams(bhca_qp* qp, const bhca_datagram* burst, size_t count) {
  return post<Datagram>(qp, burst, count);
}

bhca_posted bhca_post_compare_swap(bhca_qp* qp, const bhca_compare_swap* request) {
  return post<CompareSwap>(qp, request);
}

bhca_posted bhca_post_compare_swaps(bhca_qp* qp, const bhca_compare_swap* burst, size_t count) {
  return post<CompareSwap>(qp, burst, count);
}

bhca_posted bhca_post_fetch_add(bhca_qp* qp, const bhca_fetch_add* request) {
  return post<FetchAdd>(qp, request);
}

bhca_posted bhca_post_fetch_adds(bhca_qp* qp, const bhca_fetch_add* burst, size_t count) {
  return post<FetchAdd>(qp, burst, count);
}

bhca_posted bhca_post_request(bhca_qp* qp, const bhca_request* request) { return post<Request>(qp, request); }

bhca_posted bhca_post_requests(bhca_qp* qp, const bhca_request* burst, size_t count) {
  return post<Request>(qp, burst, count);
}

bhca_posted bhca_post_receive(bhca_qp* qp, const bhca_receive* request) { return post<Receive>(qp, request); }

bhca_posted bhca_post_receives(bhca_qp* qp, const bhca_receive* burst, size_t count) {
  return post<Receive>(qp, burst, count);
}

bhca_posted bhca_post_srq_receive(bhca_srq* srq, const bhca_receive* request) {
  return post<Receive>(srq, request);
}

bhca_posted bhca_post_srq_receives(bhca_srq* srq, const bhca_receive* burst, size_t count) {
  return post<Receive>(srq, burst, count);
}

bhca_posted bhca_post_scatter_receive(bhca_qp* qp, const bhca_scatter_receive* request) {
  return post<ScatterReceive>(qp, request);
}

bhca_posted bhca_post_scatter_receives(bhca_qp* qp, const bhca_scatter_receive* burst, size_t count) {
  return post<ScatterReceive>(qp, burst, count);
}

bhca_posted bhca_post_srq_scatter_receive(bhca_srq* srq, const bhca_scatter_receive* request) {
  return post<ScatterReceive>(srq, request);
}

bhca_posted bhca_post_srq_scatter_receives(bhca_srq* srq, const bhca_scatter_receive* burst, size_t count) {
  return post<ScatterReceive>(srq, burst, count);
}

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
