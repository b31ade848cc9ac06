/* The rules of the C API.
 *
 * Errors: a call that returns int gives 0 or a positive errno value, and bhca_last_error() has the message.
 * Calls that return anything else cannot fail, and do not check their handles.
 *
 * Growth: a structure of the control path starts with `size`, which the caller sets to its sizeof; those
 * that hold options have an _INIT macro with the defaults. Such structures grow only at their ends. Fields
 * that a shorter one lacks take their defaults. A longer one is accepted if the unknown part is zero, and is
 * E2BIG if not; on output that part is zeroed, and `size` becomes the number of bytes that the library knew.
 * Structures without a `size` never change.
 *
 * Lifetime: destroying an object that another still uses is EBUSY. Destroying NULL does nothing.
 */
#pragma once

#include <barehca/export.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define BHCA_FUNCTION extern "C" BHCA_API
#else
#define BHCA_FUNCTION BHCA_API
#endif

typedef struct bhca_device bhca_device;
typedef struct bhca_pd bhca_pd;
typedef struct bhca_mr bhca_mr;
typedef struct bhca_ah bhca_ah;
typedef struct bhca_cq bhca_cq;
typedef struct bhca_srq bhca_srq;
typedef struct bhca_qp bhca_qp;

/* Timeouts are in nanoseconds, and running into one is ETIMEDOUT. */
#define BHCA_MILLISECONDS(count) (INT64_C(1000000) * (count))
#define BHCA_SECONDS(count) (INT64_C(1000000000) * (count))
#define BHCA_FOREVER INT64_MAX

/* In wire order. */
typedef struct bhca_gid {
  uint8_t bytes[16];
} bhca_gid;

enum { BHCA_RC, BHCA_UC, BHCA_UD };

enum {
  BHCA_ACCESS_LOCAL_WRITE = 1,
  BHCA_ACCESS_REMOTE_WRITE = 2,
  BHCA_ACCESS_REMOTE_READ = 4,
  BHCA_ACCESS_REMOTE_ATOMIC = 8,
};

typedef struct bhca_qp_sizes {
  uint32_t send_depth;
  uint32_t receive_depth;
  uint32_t gather;
  uint32_t scatter;
  uint32_t inline_bytes;
} bhca_qp_sizes;

/* The way from a local port to a peer or a multicast group. */
typedef struct bhca_address {
  uint32_t lid;
  uint32_t service_level;
  uint32_t source_path_bits;
  uint32_t max_rate_mbps; /* 0 is the port's full rate. */
  uint32_t global;        /* Not 0: packets carry a GRH, made of the rest. */
  bhca_gid destination;
  uint32_t source_gid_index;
  uint32_t hop_limit;
  uint32_t traffic_class;
  uint32_t flow_label;
  uint32_t reserved[4]; /* Must be 0. */
} bhca_address;

BHCA_FUNCTION const char* bhca_version(void);

/* One line on this thread's latest failure, valid until its next. Empty before the first. */
BHCA_FUNCTION const char* bhca_last_error(void);

/* The card's own status byte for that failure, or -1 if it was not a refused firmware command. */
BHCA_FUNCTION int32_t bhca_last_firmware_status(void);
