/* The part of a poll that is compiled into programs, in C and in C++. Not for programs to use.
 * They depend on this layout: it grows only at its end.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define BHCA_DETAIL_NOEXCEPT noexcept
#else
#define BHCA_DETAIL_NOEXCEPT
#endif

struct bhca_detail_ring {
  /* The ring is empty while this byte, which the card writes, differs from `ready` in one of `tested`. */
  const uint8_t* mark;
  uint32_t ready;
  uint32_t tested;

  size_t (*poll)(struct bhca_detail_ring* ring, void* into, size_t room) BHCA_DETAIL_NOEXCEPT;
  size_t (*poll_one)(struct bhca_detail_ring* ring, void* into, const uint8_t* mark,
                     uint32_t seen) BHCA_DETAIL_NOEXCEPT;
};

/* Most polls find nothing, and a call would cost them three times what this does. */
static inline size_t bhca_detail_poll(struct bhca_detail_ring* ring, void* into,
                                      size_t room) BHCA_DETAIL_NOEXCEPT {
  __asm__ __volatile__("" : : : "memory"); /* another thread changes the ring when the card dies */
  const uint8_t* const mark = ring->mark;
  const volatile uint8_t* const written = mark;
  const uint32_t seen = *written ^ ring->ready;
  if ((seen & ring->tested) != 0) return 0;
  return room == 1 ? ring->poll_one(ring, into, mark, seen) : ring->poll(ring, into, room);
}

/* How a C program's bhca_cq starts. */
struct bhca_detail_cq {
  void* owner[2];
  struct bhca_detail_ring* ring;
};

struct bhca_cq;
struct bhca_completion;

static inline size_t bhca_detail_poll_cq(struct bhca_cq* cq, struct bhca_completion* into, size_t room) {
  return bhca_detail_poll(((struct bhca_detail_cq*)(void*)cq)->ring, into, room);
}
