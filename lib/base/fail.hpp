#pragma once

#include <fmt/core.h>

#include <barehca/error.hpp>
#include <string>
#include <string_view>

namespace barehca {

[[noreturn]] void throw_formatted(std::errc code, fmt::string_view format, fmt::format_args arguments);

/// Throws an Error. Write the message as "cause; remedy".
template <class... Args>
[[noreturn]] void fail(std::errc code, fmt::format_string<Args...> format, Args&&... arguments) {
  throw_formatted(code, format, fmt::make_format_args(arguments...));
}

/// Text from a user, a card or a peer, with every byte that a terminal could act on escaped.
std::string printable(std::string_view text);

}  // namespace barehca
