// What every C entry point does: turn exceptions into errno values, and read and write structures that grow.
#pragma once

#include <barehca/barehca.h>

#include <algorithm>
#include <limits>

#include "lib/base/bytes.hpp"
#include "lib/base/fail.hpp"

namespace barehca::capi {

/// Keeps the exception being handled as this thread's last error, and returns its errno value.
int record_exception() noexcept;

template <class Action>
int guarded(const Action& action) noexcept {
  try {
    action();
    return 0;
  } catch (...) {
    return record_exception();
  }
}

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) fail(std::errc::invalid_argument, "{} is NULL", name);
  return *pointer;
}

/// Every field is 32 bits wide in C, where C++ has narrower numbers and enumerations.
template <class T>
T narrow(u32 value, const char* name) {
  if constexpr (std::is_enum_v<T>) {
    return T{narrow<std::underlying_type_t<T>>(value, name)};
  } else {
    if (value > std::numeric_limits<T>::max())
      fail(std::errc::invalid_argument, "{} is {}, far past its limit", name, value);
    return static_cast<T>(value);
  }
}

/// For the describe calls, which cannot fail: a value too wide for the enumeration stays unknown to it.
template <class Enum>
const char* describe_as(u32 value) {
  return describe(
      static_cast<Enum>(std::min<u32>(value, std::numeric_limits<std::underlying_type_t<Enum>>::max())));
}

/// Padding could not be told from a field that a later release puts there.
template <class T>
concept Growing = std::has_unique_object_representations_v<T> && offsetof(T, size)
== 0;

u32 checked_size(const void* structure, const char* name);
void read_growing(const void* from, void* into, u32 known_size, const char* name);
void write_growing(void* into, const void* from, u32 known_size) noexcept;

/// What the caller's structure lacks keeps its value in `defaults`.
template <Growing T>
T read(const T* from, const char* name, T defaults = {}) {
  read_growing(from, &defaults, sizeof defaults, name);
  return defaults;
}

template <Growing T>
T read_or(const T* from, const char* name, const T& defaults) {
  return from != nullptr ? read(from, name, defaults) : defaults;
}

/// A caller's structure, checked before anything is done, so that filling it in cannot fail.
template <Growing T>
class Output {
 public:
  Output(T* into, const char* name) : into_{into} { checked_size(into, name); }

  static Output optional(T* into, const char* name) {
    return into != nullptr ? Output{into, name} : Output{};
  }

  void fill(const T& value) const noexcept {
    if (into_ != nullptr) write_growing(into_, &value, sizeof value);
  }

 private:
  Output() = default;

  T* into_ = nullptr;
};

template <class T>
void give(T* into, T value) {
  if (into != nullptr) *into = value;
}

}  // namespace barehca::capi
