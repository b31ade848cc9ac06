#include "lib/provider/plain_ring.hpp"
#include "lib/verbs/checks.hpp"
#include "lib/verbs/objects.hpp"

namespace barehca {

using detail::object_of;

namespace {

std::size_t poll_and_lend(detail::CompletionRing* ring, void* into, std::size_t room) noexcept {
  const detail::CqObject& queue = static_cast<detail::CqObject::LendingRing*>(ring)->queue;
  detail::CompletionRing* const real = queue.cq->ring();
  if (const std::size_t count = bhca_detail_poll(real, into, room)) return count;
  queue.device->on_empty_poll();
  return bhca_detail_poll(real, into, room);
}

}  // namespace

detail::CqObject::LendingRing::LendingRing(CqObject& owner)
    : CompletionRing{provider::ring_without_mark<poll_and_lend>}, queue{owner} {}

detail::CqObject::CqObject(std::shared_ptr<DeviceObject> parent, u32 wanted_depth)
    : device{std::move(parent)},
      claim{device->completion_queues},
      cq{device->adapter->create_cq(wanted_depth)},
      events{device->loop.events(), verbs::Subject::cq, fresh_number(*device, cq->number())},
      depth{cq->depth()} {}

detail::CqObject::Feeder::Feeder(CqObject& cq, const void* ring, u32 depth)
    : cq_{cq}, ring_{ring}, depth_{depth} {
  if (++cq_.feeders[ring_] == 1) cq_.demand += depth_;
}

detail::CqObject::Feeder::~Feeder() {
  const auto users = cq_.feeders.find(ring_);
  if (--users->second != 0) return;
  cq_.feeders.erase(users);
  cq_.demand -= depth_;
}

Completion CompletionQueue::wait(Timeout timeout) {
  auto& device = *object_of(*this).device;
  Completion completion{};
  const auto arrived = [&] {
    if (poll({&completion, 1}) == 1) return true;
    try {
      device.loop.require_running();
    } catch (const Error&) {
      // The card may have stopped since that poll, and the flush of its requests comes before the news.
      if (poll({&completion, 1}) == 1) return true;
      throw;
    }
    return false;
  };
  if (arrived() || device.wait_until(arrived, timeout)) return completion;
  fail(std::errc::timed_out,
       "{}: no completion reached CQ {:#x} within {} ms; check that the port is active, that the request is "
       "signalled, and that the peer has posted a receive",
       device.info.name, number(), std::chrono::duration<double, std::milli>{timeout}.count());
}

void CompletionQueue::arm(Wake wake) {
  auto& queue = object_of(*this);
  verbs::check_at_most("wake", value_of(wake), value_of(Wake::solicited));
  queue.events.wakeups();
  queue.cq->arm(wake);
}

int CompletionQueue::descriptor() const { return object_of(*this).events.wakeups().descriptor(); }

std::uint64_t CompletionQueue::acknowledge() { return object_of(*this).events.wakeups().take(); }

bool CompletionQueue::sleep(Timeout timeout) {
  auto& queue = object_of(*this);
  const verbs::Signal& wakeups = queue.events.wakeups();
  const auto woken = [&] {
    const bool raised = wakeups.take() != 0;
    queue.device->loop.require_running();
    return raised;
  };
  return queue.device->wait_until(woken, timeout, &wakeups);
}

std::uint32_t CompletionQueue::number() const noexcept { return object_->cq->number(); }

std::uint32_t CompletionQueue::depth() const noexcept { return object_->depth; }

std::uint64_t CompletionQueue::demand() const noexcept { return object_->demand; }

std::uint32_t CompletionQueue::resize(std::uint32_t depth) try {
  auto& queue = object_of(*this);
  const DeviceInfo& device = queue.device->info;
  verbs::check_capability(device, Capability::cq_resize, "resizing a CQ");
  verbs::check_range("the CQ's depth", depth, 1, device.limits.cq_depth);
  const std::scoped_lock lock{queue.device->queue_mutex};
  queue.cq->resize(depth);
  return queue.depth = queue.cq->depth();
} catch (const std::bad_alloc&) {
  fail_out_of_memory("resizing a completion queue");
}

std::uint32_t CompletionQueue::fit() {
  const auto& queue = object_of(*this);
  const u64 needed = queue.demand;
  if (const u32 limit = queue.device->info.limits.cq_depth; needed > limit) {
    fail(std::errc::invalid_argument,
         "the CQ's demand is {}, but the limit on its depth is {}; spread its queues over more CQs", needed,
         limit);
  }
  return needed > depth() ? resize(static_cast<u32>(needed)) : depth();
}

}  // namespace barehca
