#include "lib/verbs/internals.hpp"

#include <pthread.h>

#include "lib/base/fail.hpp"
#include "lib/verbs/objects.hpp"

namespace barehca::detail {

u32 Object::forks() noexcept {
  static std::atomic<u32> count = 0;
  [[maybe_unused]] static const int watching = pthread_atfork(nullptr, nullptr, [] { ++count; });
  return count.load(std::memory_order_relaxed);
}

void Internals::require_usable(const Object* object, const char* noun) {
  if (object == nullptr) {
    fail(std::errc::invalid_argument, "the {} handle is empty: it was moved from, or never assigned", noun);
  }
  if (object->inherited()) {
    fail(std::errc::operation_not_permitted,
         "this {} belongs to the parent process; after fork(), a child may only destroy its handles", noun);
  }
}

Device Internals::handle(std::shared_ptr<DeviceObject> object) {
  Device device;
  device.object_ = std::move(object);
  return device;
}

Port Internals::handle(std::shared_ptr<DeviceObject> object, u8 port) {
  Port result;
  result.number_ = port;
  result.object_ = std::move(object);
  return result;
}

ProtectionDomain Internals::handle(std::shared_ptr<PdObject> object) {
  ProtectionDomain domain;
  domain.object_ = std::move(object);
  return domain;
}

MemoryRegion Internals::handle(std::shared_ptr<RegionObject> object) {
  MemoryRegion region;
  region.address_ = object->address;
  region.size_ = object->bytes;
  region.key_ = object->region->key();
  region.object_ = std::move(object);
  return region;
}

AddressHandle Internals::handle(std::shared_ptr<AddressObject> object) {
  AddressHandle address;
  address.vector_ = object->ah->vector();
  address.object_ = std::move(object);
  return address;
}

CompletionQueue Internals::handle(std::shared_ptr<CqObject> object) {
  CompletionQueue queue;
  queue.ring_ = object->ring();
  queue.object_ = std::move(object);
  return queue;
}

SharedReceiveQueue Internals::handle(std::shared_ptr<SrqObject> object) {
  SharedReceiveQueue queue;
  queue.receive_ = object->srq->receive_queue();
  queue.object_ = std::move(object);
  return queue;
}

QueuePair Internals::handle(std::shared_ptr<QpObject> object) {
  QueuePair pair;
  pair.send_ = object->qp->send_queue();
  pair.receive_ = object->qp->receive_queue();
  pair.object_ = std::move(object);
  return pair;
}

}  // namespace barehca::detail
