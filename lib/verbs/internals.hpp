// Makes handles and looks inside them, and keeps a forked child away from its parent's objects.
#pragma once

#include <barehca/device.hpp>

#include "lib/base/bytes.hpp"
#include "lib/base/immovable.hpp"
#include "lib/base/out_of_memory.hpp"

namespace barehca::detail {

/// Base of every object behind a handle.
class Object : public Immovable {
 public:
  /// True in a child of fork(), which shares the parent's card but has neither its threads nor its pins.
  [[nodiscard]] bool inherited() const noexcept { return forks_at_birth_ != forks(); }

 private:
  static u32 forks() noexcept;

  const u32 forks_at_birth_ = forks();
};

/// A child never destroys what it inherited: that would act on the parent's card.
template <class T, class... Args>
std::shared_ptr<T> make_object(Args&&... arguments) try {
  const auto destroy = [](T* object) {
    if (!object->inherited()) delete object;
  };
  return {new T(std::forward<Args>(arguments)...), destroy};
} catch (const std::bad_alloc&) {
  fail_out_of_memory("setting up the ", T::noun);
}

struct Internals {
  /// Throws unless the handle may be used.
  template <class T>
  static const std::shared_ptr<T>& share(const Handle<T>& handle) {
    require_usable(handle.object_.get(), T::noun);
    return handle.object_;
  }

  static Device handle(std::shared_ptr<DeviceObject> object);
  static Port handle(std::shared_ptr<DeviceObject> object, u8 port);
  static ProtectionDomain handle(std::shared_ptr<PdObject> object);
  static MemoryRegion handle(std::shared_ptr<RegionObject> object);
  static AddressHandle handle(std::shared_ptr<AddressObject> object);
  static CompletionQueue handle(std::shared_ptr<CqObject> object);
  static SharedReceiveQueue handle(std::shared_ptr<SrqObject> object);
  static QueuePair handle(std::shared_ptr<QpObject> object);

 private:
  static void require_usable(const Object* object, const char* noun);
};

template <class T>
T& object_of(const Handle<T>& handle) {
  return *Internals::share(handle);
}

}  // namespace barehca::detail
