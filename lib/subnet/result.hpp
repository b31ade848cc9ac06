#pragma once

#include <barehca/error.hpp>
#include <functional>
#include <variant>

namespace barehca::subnet {

/// What was asked for, or why not.
template <class T>
using Result = std::variant<T, Error>;

/// Called once, from a later step of the progress loop and under its lock. Not if the device closes first.
template <class T>
using Callback = std::function<void(const Result<T>&)>;

}  // namespace barehca::subnet
