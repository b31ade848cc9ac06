/* What the data path takes and gives, laid out exactly as in C++. */
#pragma once

#include <barehca/c/base.h>

#define BHCA_GRH_BYTES 40
#define BHCA_MULTICAST_QPN 0xffffff

/* Local bytes. With BHCA_INLINE_DATA, `address` is a pointer and `key` is ignored. */
typedef struct bhca_slice {
  uint64_t address;
  uint32_t length;
  uint32_t key;
} bhca_slice;

static inline bhca_slice bhca_inline_bytes(const void* bytes, uint32_t length) {
  const bhca_slice slice = {(uintptr_t)bytes, length, 0};
  return slice;
}

/* A place in a peer's memory. */
typedef struct bhca_remote {
  uint64_t address;
  uint32_t key;
} bhca_remote;

/* From bhca_ah_to(). The address handle must live until the send completes. */
typedef struct bhca_destination {
  const void* vector;
  uint32_t qpn;
  uint32_t qkey;
} bhca_destination;

/* A request's flags. */
enum {
  BHCA_UNSIGNALLED = 1,
  BHCA_SOLICITED = 2,
  BHCA_FENCE = 4,
  BHCA_INLINE_DATA = 8,
  BHCA_WITH_IMMEDIATE = 16,
};

typedef struct bhca_send {
  uint64_t id;
  bhca_slice from;
  uint32_t flags;
  uint32_t immediate;
} bhca_send;

typedef struct bhca_write {
  uint64_t id;
  bhca_slice from;
  bhca_remote to;
  uint32_t flags;
  uint32_t immediate;
} bhca_write;

typedef struct bhca_read {
  uint64_t id;
  bhca_slice into;
  bhca_remote from;
  uint32_t flags;
} bhca_read;

typedef struct bhca_datagram {
  uint64_t id;
  bhca_slice from;
  bhca_destination to;
  uint32_t flags;
  uint32_t immediate;
} bhca_datagram;

typedef struct bhca_compare_swap {
  uint64_t id;
  bhca_slice result;
  bhca_remote target;
  uint64_t compare;
  uint64_t swap;
  uint32_t flags;
} bhca_compare_swap;

typedef struct bhca_fetch_add {
  uint64_t id;
  bhca_slice result;
  bhca_remote target;
  uint64_t add;
  uint32_t flags;
} bhca_fetch_add;

enum {
  BHCA_OP_SEND,
  BHCA_OP_WRITE,
  BHCA_OP_READ,
  BHCA_OP_COMPARE_SWAP,
  BHCA_OP_FETCH_ADD,
  BHCA_OP_RECEIVE,       /* Completions only. */
  BHCA_OP_WRITE_ARRIVED, /* Completions only: a peer's write with immediate consumed a receive. */
};

/* Any request of the send queue, with a gather list. It costs more than the typed ones above. */
typedef struct bhca_request {
  uint64_t id;
  uint8_t operation;
  uint32_t flags;
  const bhca_slice* local;
  uint32_t local_count;
  uint32_t immediate;
  bhca_remote remote;
  bhca_destination destination;
  uint64_t operand;
  uint64_t compare;
} bhca_request;

typedef struct bhca_receive {
  uint64_t id;
  bhca_slice into;
} bhca_receive;

typedef struct bhca_scatter_receive {
  uint64_t id;
  const bhca_slice* into;
  uint32_t into_count;
} bhca_scatter_receive;

enum {
  BHCA_REFUSAL_NONE,
  BHCA_REFUSAL_QUEUE_FULL,
  BHCA_REFUSAL_TOO_MANY_SEGMENTS,
  BHCA_REFUSAL_INLINE_TOO_LARGE,
  BHCA_REFUSAL_TOO_LARGE,
  BHCA_REFUSAL_WRONG_STATE,
  BHCA_REFUSAL_INVALID,
};

/* The first `count` requests were posted. If that is not all, request `count` was refused for `why`. */
typedef struct bhca_posted {
  uint32_t count;
  uint32_t why;
} bhca_posted;

enum {
  BHCA_STATUS_SUCCESS,
  BHCA_STATUS_LOCAL_LENGTH_ERROR,
  BHCA_STATUS_LOCAL_OPERATION_ERROR,
  BHCA_STATUS_LOCAL_PROTECTION_ERROR,
  BHCA_STATUS_FLUSHED,
  BHCA_STATUS_BAD_RESPONSE,
  BHCA_STATUS_LOCAL_ACCESS_ERROR,
  BHCA_STATUS_REMOTE_INVALID_REQUEST,
  BHCA_STATUS_REMOTE_ACCESS_ERROR,
  BHCA_STATUS_REMOTE_OPERATION_ERROR,
  BHCA_STATUS_RETRIES_EXCEEDED,
  BHCA_STATUS_RNR_RETRIES_EXCEEDED,
  BHCA_STATUS_REMOTE_ABORTED,
  BHCA_STATUS_CARD_ERROR,
};

enum { BHCA_COMPLETION_WITH_IMMEDIATE = 1, BHCA_COMPLETION_WITH_GRH = 2 };

/* A failed completion has only id, status, vendor_syndrome, qpn, and `operation` as send or receive. */
typedef struct bhca_completion {
  uint64_t id;
  uint8_t status;
  uint8_t operation;
  uint8_t flags;
  uint8_t vendor_syndrome;
  uint32_t qpn;
  uint32_t bytes;
  uint32_t immediate;
  uint32_t source_qpn; /* This and the rest: UD receives. */
  uint16_t source_lid;
  uint8_t service_level;
  uint8_t path_bits;
} bhca_completion;

BHCA_FUNCTION const char* bhca_describe_refusal(uint32_t refusal);
BHCA_FUNCTION const char* bhca_describe_status(uint8_t status);

/* 0 if all went well; otherwise an errno value, with the likely cause in bhca_last_error(). */
BHCA_FUNCTION int bhca_check_posted(bhca_posted posted);
BHCA_FUNCTION int bhca_check_completion(const bhca_completion* completion);
