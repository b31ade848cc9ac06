// Memory shared with a card, and the barriers that order it. Each is named for what it orders.
// On x86 all are free: loads stay in order, stores stay in order, and an uncached store passes none.
#pragma once

#include "lib/base/bytes.hpp"

namespace barehca {

enum class Order : u8 {
  body_before_link,          ///< A WQE is whole before the word that lets the card reach it.
  entries_before_record,     ///< WQEs are whole before the counter in memory that covers them.
  memory_before_register,    ///< What the card will fetch is written before the register that tells it.
  owner_before_contents,     ///< An entry or mailbox is read only after the word that says it is ready.
  contents_before_handback,  ///< An entry has been read before the card may overwrite it.
  handback_before_counter,   ///< Entries are the card's again before the counter that frees them.
};

#ifdef BAREHCA_OBSERVE_BARRIERS
/// Supplied by a test build, since no x86 run can show that a barrier is missing.
void observe_barrier(Order order) noexcept;
#endif

template <Order order>
[[gnu::always_inline]] inline void barrier() noexcept {
#if defined(__x86_64__)
  asm volatile("" ::: "memory");
#elif defined(__aarch64__)
  if constexpr (order == Order::owner_before_contents || order == Order::contents_before_handback) {
    asm volatile("dmb oshld" ::: "memory");
  } else {
    asm volatile("dmb oshst" ::: "memory");
  }
#else
#error "barehca has barriers for x86-64 and aarch64 only"
#endif
#ifdef BAREHCA_OBSERVE_BARRIERS
  observe_barrier(order);
#endif
}

/// One aligned access that the compiler neither splits, repeats nor drops.
template <class T>
[[gnu::always_inline]] inline T load_once(const void* from) noexcept {
  using Word [[gnu::may_alias]] = T;
  return *static_cast<const volatile Word*>(from);
}

template <class T>
[[gnu::always_inline]] inline void store_once(volatile void* to, std::type_identity_t<T> value) noexcept {
  using Word [[gnu::may_alias]] = T;
  *static_cast<volatile Word*>(to) = value;
}

}  // namespace barehca
