#pragma once

#include <memory>
#include <utility>

namespace barehca::detail {

/// The library's one way to make a handle and to look inside it.
struct Internals;

/// A move-only owner of a library object. The object holds its parents, so handles may die in any
/// order. One that was moved from, or made empty, may only be tested, assigned to or destroyed.
template <class Object>
class Handle {
 public:
  Handle() = default;
  Handle(Handle&&) noexcept = default;
  Handle& operator=(Handle&&) noexcept = default;

  explicit operator bool() const noexcept { return object_ != nullptr; }

 protected:
  friend Internals;
  std::shared_ptr<Object> object_;
};

struct DeviceObject;
struct PdObject;
struct RegionObject;
struct AddressObject;
struct CqObject;
struct SrqObject;
struct QpObject;

}  // namespace barehca::detail
