// Turns exceptions into libibverbs' three ways of failing.
#pragma once

#include <cerrno>
#include <functional>
#include <string_view>

namespace barehca::ibverbs {

/// One line on the standard error, where libibverbs puts its own warnings.
void warn(std::string_view line) noexcept;

/// Ends the call with that errno value.
[[noreturn]] void refuse(int error);

inline void require(bool condition, int error = EINVAL) {
  if (!condition) refuse(error);
}

/// 0, or the errno value for what `action` threw, which is left in errno too.
/// The thread cannot be cancelled meanwhile, as the card would be left half way through a change.
int error_of(const std::function<void()>& action) noexcept;

/// For the calls that fail with -1.
inline int minus_one_if(int error) noexcept { return error == 0 ? 0 : -1; }

/// For the calls that fail with a null pointer.
template <class Action>
auto pointer_from(Action action) noexcept {
  decltype(action()) result = nullptr;
  error_of([&] { result = action(); });
  return result;
}

}  // namespace barehca::ibverbs
