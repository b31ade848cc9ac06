#pragma once

#include <barehca/detail/paths.hpp>

#include "lib/base/bytes.hpp"

namespace barehca::provider {

inline constexpr u8 no_mark = 0;

/// A completion ring whose every poll, even an empty one, is a call of `poll`.
template <auto poll>
inline constexpr detail::CompletionRing ring_without_mark{
    .mark = &no_mark,
    .poll = poll,
    .poll_one = [](detail::CompletionRing* ring, void* into, const u8*, u32) noexcept {
      return poll(ring, into, 1);
    }};

}  // namespace barehca::provider
