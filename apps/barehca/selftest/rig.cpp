#include "apps/barehca/selftest/rig.hpp"

#include <algorithm>

#include "lib/base/fail.hpp"
#include "lib/inspect/raw_completion.hpp"

namespace barehca::cli::selftest {
namespace {

Access rights_on(const Device& device) {
  const bool atomics = has(device.info().capabilities, Capability::atomics);
  return Access::remote_write | Access::remote_read | (atomics ? Access::remote_atomic : Access::none);
}

QueuePair create_pair(ProtectionDomain& pd, Transport transport, const QpOptions& options) {
  if (transport == Transport::rc) return pd.create_rc(options);
  return transport == Transport::uc ? pd.create_uc(options) : pd.create_ud(options);
}

std::vector<u8> wait_for_entry(const CompletionQueue& cq, Seconds timeout, const std::string& kind) {
  constexpr std::chrono::milliseconds slice{100};  // short, so that Ctrl-C is noticed
  for (Timeout waited{}; waited < timeout; waited += slice) {
    throw_if_stopped();
    if (std::vector<u8> entry = barehca_private::wait_for_raw_completion(cq, slice); !entry.empty())
      return entry;
  }
  fail(std::errc::timed_out, "no completion of the kind {} came in {} s", kind, timeout.count());
}

}  // namespace

Rig::End::End(ProtectionDomain& pd, Device& device)
    : buffer(buffer_bytes),
      region{pd.register_memory(buffer, rights_on(device))},
      cq{device.create_cq({.depth = cq_depth})} {}

Rig::Rig(const Site& where, Transport transport, bool shared)
    : site{where},
      pd{site.device.create_pd()},
      srq{shared ? pd.create_srq({.depth = sizes.receive_depth}) : SharedReceiveQueue{}},
      requester{pd, site.device},
      responder{pd, site.device} {
  const Access allow = transport == Transport::rc ? rights_on(site.device) : Access::none;
  requester.qp = create_pair(pd, transport, {.cq = requester.cq, .port = site.port, .sizes = sizes});
  responder.qp = create_pair(pd, transport,
                             {.cq = responder.cq,
                              .srq = shared ? &srq : nullptr,
                              .allow = allow,
                              .port = site.port,
                              .sizes = sizes});
  if (transport == Transport::ud) return;
  requester.qp.connect(responder.qp.endpoint());
  responder.qp.connect(requester.qp.endpoint());
}

Completion Rig::take(End& end, const std::string& kind) {
  Sample sample{kind, wait_for_entry(end.cq, site.timeout, kind)};
  sample.completion = end.cq.wait(site.timeout);
  if (std::ranges::find(site.samples, kind, &Sample::kind) == site.samples.end())
    site.samples.push_back(sample);
  return sample.completion;
}

Completion Rig::expect(End& end, const std::string& kind, u64 id, Operation operation) {
  const Completion completion = check(take(end, kind));
  if (completion.id != id || completion.operation != operation || completion.qpn != end.qp.number()) {
    fail(std::errc::protocol_error,
         "the completion of the kind {} has id {}, operation {} and QP {:#x}, not {}, {} and {:#x}", kind,
         completion.id, value_of(completion.operation), value_of(completion.qpn), id, value_of(operation),
         value_of(end.qp.number()));
  }
  return completion;
}

}  // namespace barehca::cli::selftest
