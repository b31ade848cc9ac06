/* Protection domains, memory regions and address handles. */
#pragma once

#include <barehca/c/requests.h>

BHCA_FUNCTION int bhca_create_pd(bhca_device* device, bhca_pd** pd);
BHCA_FUNCTION int bhca_destroy_pd(bhca_pd* pd);

/* The memory must stay allocated until it is deregistered, which kills the key at once. */
BHCA_FUNCTION int bhca_register_memory(bhca_pd* pd, const void* memory, uint64_t bytes, uint32_t access,
                                       bhca_mr** mr);

/* Requests name the first byte by `address`, which must equal the pointer modulo 4096. */
BHCA_FUNCTION int bhca_register_memory_at(bhca_pd* pd, const void* memory, uint64_t bytes, uint32_t access,
                                          uint64_t address, bhca_mr** mr);

typedef struct bhca_memory_piece {
  const void* memory;
  uint64_t bytes;
} bhca_memory_piece;

/* Pieces that touch or overlap become one region, and so take one of the IOMMU's mappings. `mrs` has room
 * for `count`, and gets `*mr_count` regions in the order of their addresses. If one fails, none is left. */
BHCA_FUNCTION int bhca_register_pieces(bhca_pd* pd, const bhca_memory_piece* pieces, size_t count,
                                       uint32_t access, bhca_mr** mrs, size_t* mr_count);
BHCA_FUNCTION int bhca_deregister_memory(bhca_mr* mr);

/* Unchecked: the card refuses what leaves the region. */
BHCA_FUNCTION bhca_slice bhca_mr_slice(const bhca_mr* mr, uint64_t offset, uint32_t length);
BHCA_FUNCTION bhca_remote bhca_mr_remote(const bhca_mr* mr, uint64_t offset);
BHCA_FUNCTION uint64_t bhca_mr_size(const bhca_mr* mr);

typedef struct bhca_ah_options {
  uint32_t size;
  uint32_t port;
  bhca_address address;
} bhca_ah_options;

#define BHCA_AH_OPTIONS_INIT                                                 \
  {                                                                          \
    .size = sizeof(bhca_ah_options), .port = 1, .address = {.hop_limit = 1 } \
  }

BHCA_FUNCTION int bhca_create_ah(bhca_pd* pd, const bhca_ah_options* options, bhca_ah** ah);
BHCA_FUNCTION int bhca_destroy_ah(bhca_ah* ah);
BHCA_FUNCTION bhca_destination bhca_ah_to(const bhca_ah* ah, uint32_t qpn, uint32_t qkey);
