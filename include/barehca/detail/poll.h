/* The part of a poll that is compiled into programs, in C and in C++. Not for programs to use.
 * They depend on this layout: it grows only at its end.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define BHCA_NOEXCEPT noexcept
#else
#define BHCA_NOEXCEPT
#endif

struct bhca_detail_ring {
  /* The ring is empty while this byte, which the card writes, differs from `ready` in one of `tested`. */
  const uint8_t* mark;
  uint8_t ready;
  uint8_t tested;

  size_t (*poll)(struct bhca_detail_ring* ring, void* into, size_t room) BHCA_NOEXCEPT;
  size_t (*poll_one)(struct bhca_detail_ring* ring, void* into, const uint8_t* mark,
                     uint8_t seen) BHCA_NOEXCEPT;
};

/* Most polls find nothing, and a call would cost them three times what this does. */
static inline size_t bhca_detail_poll(struct bhca_detail_ring* ring, void* into, size_t room) BHCA_NOEXCEPT {
  const uint8_t* const mark = ring->mark;
  const volatile uint8_t* const written = mark;
  const uint8_t seen = (uint8_t)(*written ^ ring->ready);
  if ((seen & ring->tested) != 0) return 0;
  return room == 1 ? ring->poll_one(ring, into, mark, seen) : ring->poll(ring, into, room);
}
