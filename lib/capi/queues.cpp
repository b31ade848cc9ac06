#include "lib/capi/handles.hpp"

using namespace barehca;
using namespace barehca::capi;

namespace {

bhca_srq_options granted_to(const bhca_srq& srq) {
  const SrqSizes sizes = srq.handle.sizes();
  return {.depth = sizes.depth, .scatter = sizes.scatter};
}

}  // namespace

int bhca_create_cq(bhca_device* device, const bhca_cq_options* options, bhca_cq** cq,
                   bhca_cq_options* granted) {
  return guarded([&] {
    auto& result = required(cq, "cq");
    const auto output = Output<bhca_cq_options>::optional(granted, "granted");
    const bhca_cq_options wanted = read_or(options, "options", BHCA_CQ_OPTIONS_INIT);
    result = new bhca_cq{required(device, "device").handle.create_cq({.depth = wanted.depth}), Use{device}};
    output.fill({.depth = result->handle.depth()});
  });
}

int bhca_destroy_cq(bhca_cq* cq) { return destroy_unused(cq, "CQ", "QPs"); }

int bhca_wait_completion(bhca_cq* cq, int64_t timeout, bhca_completion* completion) {
  return guarded([&] {
    auto& result = required(completion, "completion");
    result = std::bit_cast<bhca_completion>(required(cq, "cq").handle.wait(Timeout{timeout}));
  });
}

int bhca_arm_cq(bhca_cq* cq, uint32_t wake) {
  return guarded([&] { required(cq, "cq").handle.arm(narrow<Wake>(wake, "wake")); });
}

int bhca_cq_descriptor(const bhca_cq* cq, int* descriptor) {
  return guarded([&] { required(descriptor, "descriptor") = required(cq, "cq").handle.descriptor(); });
}

int bhca_acknowledge_cq(bhca_cq* cq, uint64_t* wakeups) {
  return guarded([&] { give(wakeups, required(cq, "cq").handle.acknowledge()); });
}

int bhca_sleep_on_cq(bhca_cq* cq, int64_t timeout) {
  return guarded([&] {
    if (required(cq, "cq").handle.sleep(Timeout{timeout})) return;
    fail(std::errc::timed_out, "the CQ did not wake within {} ns", timeout);
  });
}

uint32_t bhca_cq_number(const bhca_cq* cq) { return cq->handle.number(); }

uint32_t bhca_cq_depth(const bhca_cq* cq) { return cq->handle.depth(); }

uint64_t bhca_cq_demand(const bhca_cq* cq) { return cq->handle.demand(); }

int bhca_resize_cq(bhca_cq* cq, uint32_t depth, uint32_t* granted) {
  return guarded([&] { give(granted, required(cq, "cq").handle.resize(depth)); });
}

int bhca_fit_cq(bhca_cq* cq, uint32_t* granted) {
  return guarded([&] { give(granted, required(cq, "cq").handle.fit()); });
}

int bhca_create_srq(bhca_pd* pd, const bhca_srq_options* options, bhca_srq** srq, bhca_srq_options* granted) {
  return guarded([&] {
    auto& result = required(srq, "srq");
    const auto output = Output<bhca_srq_options>::optional(granted, "granted");
    const bhca_srq_options wanted = read_or(options, "options", BHCA_SRQ_OPTIONS_INIT);
    result = new bhca_srq{required(pd, "pd").handle.create_srq({wanted.depth, wanted.scatter}), Use{pd}};
    output.fill(granted_to(*result));
  });
}

int bhca_destroy_srq(bhca_srq* srq) { return destroy_unused(srq, "SRQ", "QPs"); }

uint32_t bhca_srq_number(const bhca_srq* srq) { return srq->handle.number(); }

int bhca_query_srq(const bhca_srq* srq, bhca_srq_options* granted, uint32_t* limit) {
  return guarded([&] {
    Output<bhca_srq_options>::optional(granted, "granted").fill(granted_to(required(srq, "srq")));
    if (limit != nullptr) *limit = srq->handle.limit();
  });
}

int bhca_arm_srq(bhca_srq* srq, uint32_t limit) {
  return guarded([&] { required(srq, "srq").handle.arm(limit); });
}
