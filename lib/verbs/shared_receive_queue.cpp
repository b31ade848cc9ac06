#include <algorithm>

#include "lib/verbs/checks.hpp"
#include "lib/verbs/objects.hpp"

namespace barehca {

using detail::object_of;

detail::SrqObject::SrqObject(std::shared_ptr<PdObject> parent, const SrqSizes& sizes)
    : domain{std::move(parent)},
      claim{domain->device->shared_receive_queues},
      srq{domain->device->adapter->create_srq(*domain->pd, sizes)},
      events{domain->device->loop.events(), verbs::Subject::srq,
             fresh_number(*domain->device, srq->number())} {}

SharedReceiveQueue ProtectionDomain::create_srq(const SrqSizes& sizes) {
  const DeviceInfo& device = object_of(*this).device->info;
  verbs::check_capability(device, Capability::srq, "shared receive queues");
  verbs::check_range("the SRQ's depth", sizes.depth, 1, device.limits.srq_depth);
  verbs::check_at_most("the SRQ's scatter", sizes.scatter, device.limits.srq_scatter);
  const SrqSizes wanted{.depth = sizes.depth, .scatter = std::max(sizes.scatter, 1U)};
  return detail::Internals::handle(detail::make_object<detail::SrqObject>(object_, wanted));
}

std::uint32_t SharedReceiveQueue::number() const noexcept { return object_->srq->number(); }

SrqSizes SharedReceiveQueue::sizes() const noexcept { return object_->srq->sizes(); }

void SharedReceiveQueue::arm(std::uint32_t limit) {
  auto& queue = object_of(*this);
  verbs::check_at_most("the SRQ's limit", limit, sizes().depth);
  const std::scoped_lock lock{queue.domain->device->queue_mutex};
  queue.srq->arm(limit);
}

std::uint32_t SharedReceiveQueue::limit() const {
  auto& queue = object_of(*this);
  const std::scoped_lock lock{queue.domain->device->queue_mutex};
  return queue.srq->query_limit();
}

}  // namespace barehca
