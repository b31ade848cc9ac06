/* Queue pairs: creating, connecting and posting. */
#pragma once

#include <barehca/c/requests.h>

typedef struct bhca_qp_options {
  uint32_t size;
  uint32_t transport;
  bhca_cq* cq;
  bhca_cq* receive_cq; /* NULL: `cq` takes both. */
  bhca_srq* srq;       /* With one, the QP has no receive queue of its own. */
  bhca_qp_sizes sizes;
  uint32_t allow; /* What the peer may do. */
  uint32_t port;
  uint32_t pkey_index;
  uint32_t qkey;

  /* Not 0: the program takes every step with bhca_modify_qp(). Otherwise RC and UC start in init, and UD
   * in ready_to_send. */
  uint32_t start_in_reset;
} bhca_qp_options;

#define BHCA_QP_OPTIONS_INIT                                                                        \
  {                                                                                                 \
    .size = sizeof(bhca_qp_options), .transport = BHCA_RC, .sizes = {128, 128, 1, 1, 0}, .port = 1, \
    .qkey = 0x11111111                                                                              \
  }

typedef struct bhca_qp_creation {
  uint32_t size;
  uint32_t transport;
  bhca_qp_sizes sizes; /* What was granted. All of it can be used. */
  uint32_t send_cq;
  uint32_t receive_cq;
  uint32_t has_srq;
  uint32_t srq;
} bhca_qp_creation;

/* `granted` may be NULL. */
BHCA_FUNCTION int bhca_create_qp(bhca_pd* pd, const bhca_qp_options* options, bhca_qp** qp,
                                 bhca_qp_creation* granted);
BHCA_FUNCTION int bhca_destroy_qp(bhca_qp* qp);
BHCA_FUNCTION uint32_t bhca_qp_number(const bhca_qp* qp);

/* All that a peer needs to connect to a queue pair, or to send it datagrams. */
typedef struct bhca_endpoint {
  uint32_t size;
  uint32_t transport;
  uint32_t lid;
  bhca_gid gid;
  uint32_t qpn;
  uint32_t psn;
  uint32_t mtu;
  uint32_t qkey;
  uint32_t initiator_depth;
  uint32_t responder_depth;
} bhca_endpoint;

/* Room for any endpoint's text, with its NUL. Too little is ERANGE. */
#define BHCA_ENDPOINT_TEXT_SIZE 256

BHCA_FUNCTION int bhca_query_endpoint(const bhca_qp* qp, bhca_endpoint* endpoint);
BHCA_FUNCTION int bhca_serialize_endpoint(const bhca_endpoint* endpoint, char* text, size_t room);
BHCA_FUNCTION int bhca_parse_endpoint(const char* text, bhca_endpoint* endpoint);

typedef struct bhca_connect_options {
  uint32_t size;
  uint32_t max_mtu; /* 0: the most that both ports carry. Give both sides the same. */
  uint32_t service_level;
  uint32_t global_route;
  uint32_t ack_timeout;
  uint32_t retry_count;
  uint32_t rnr_retry_count;
  uint32_t min_rnr_timer;
} bhca_connect_options;

#define BHCA_CONNECT_OPTIONS_INIT                                                                    \
  {                                                                                                  \
    .size = sizeof(bhca_connect_options), .ack_timeout = 14, .retry_count = 7, .rnr_retry_count = 7, \
    .min_rnr_timer = 12                                                                              \
  }

/* Takes an RC or UC queue pair from reset or init to ready_to_send. `options` may be NULL. */
BHCA_FUNCTION int bhca_connect(bhca_qp* qp, const bhca_endpoint* peer, const bhca_connect_options* options);

enum {
  BHCA_STATE_RESET,
  BHCA_STATE_INIT,
  BHCA_STATE_READY_TO_RECEIVE,
  BHCA_STATE_READY_TO_SEND,
  BHCA_STATE_SEND_DRAINED,
  BHCA_STATE_SEND_ERROR,
  BHCA_STATE_ERROR,
};

enum { BHCA_MIGRATION_MIGRATED, BHCA_MIGRATION_REARM, BHCA_MIGRATION_ARMED };

/* The fields of bhca_qp_attributes. */
enum {
  BHCA_QP_STATE = 1 << 0,
  BHCA_QP_CURRENT_STATE = 1 << 1,
  BHCA_QP_PORT = 1 << 2,
  BHCA_QP_PKEY_INDEX = 1 << 3,
  BHCA_QP_ALLOW = 1 << 4,
  BHCA_QP_QKEY = 1 << 5,
  BHCA_QP_PATH = 1 << 6,
  BHCA_QP_MTU = 1 << 7,
  BHCA_QP_REMOTE_QPN = 1 << 8,
  BHCA_QP_RECEIVE_PSN = 1 << 9,
  BHCA_QP_SEND_PSN = 1 << 10,
  BHCA_QP_INITIATOR_DEPTH = 1 << 11,
  BHCA_QP_RESPONDER_DEPTH = 1 << 12,
  BHCA_QP_MIN_RNR_TIMER = 1 << 13,
  BHCA_QP_ACK_TIMEOUT = 1 << 14,
  BHCA_QP_RETRY_COUNT = 1 << 15,
  BHCA_QP_RNR_RETRY_COUNT = 1 << 16,
  BHCA_QP_ALTERNATE = 1 << 17, /* All four of its fields. */
  BHCA_QP_MIGRATION = 1 << 18,
  BHCA_QP_NOTIFY_WHEN_DRAINED = 1 << 19, /* It has no field. */
};

typedef struct bhca_qp_attributes {
  uint32_t size;
  uint32_t mask; /* The fields to change, or those that a query filled in. */
  uint32_t state;
  uint32_t current_state; /* In a change, the state to assume. From a query, equal to `state`. */
  uint32_t draining;      /* From a query only. */
  uint32_t port;
  uint32_t pkey_index;
  uint32_t allow;
  uint32_t qkey;
  bhca_address path;
  uint32_t mtu;
  uint32_t remote_qpn;
  uint32_t receive_psn;
  uint32_t send_psn;
  uint32_t initiator_depth;
  uint32_t responder_depth;
  uint32_t min_rnr_timer;
  uint32_t ack_timeout;
  uint32_t retry_count;
  uint32_t rnr_retry_count;
  bhca_address alternate_path;
  uint32_t alternate_port;
  uint32_t alternate_pkey_index;
  uint32_t alternate_ack_timeout;
  uint32_t migration;
} bhca_qp_attributes;

/* ENOTRECOVERABLE if the card has the QP in another state than was assumed; the true one is learnt. */
BHCA_FUNCTION int bhca_modify_qp(bhca_qp* qp, const bhca_qp_attributes* change);

/* Either may be NULL. Only `attributes` asks the card. */
BHCA_FUNCTION int bhca_query_qp(bhca_qp* qp, bhca_qp_attributes* attributes, bhca_qp_creation* creation);
BHCA_FUNCTION const char* bhca_describe_qp_state(uint32_t state);

typedef struct bhca_qp_counters {
  uint32_t size;
  uint32_t reserved;
  uint64_t sends_posted;
  uint64_t sends_finished;
  uint64_t receives_posted;
  uint64_t receives_finished;
  uint64_t failed_completions;
  uint64_t refused_posts;
} bhca_qp_counters;

BHCA_FUNCTION int bhca_query_qp_counters(const bhca_qp* qp, bhca_qp_counters* counters);

/* UD. Attaching twice is the same as once. Destroying the QP detaches it. */
BHCA_FUNCTION int bhca_attach(bhca_qp* qp, const bhca_gid* group);
BHCA_FUNCTION int bhca_detach(bhca_qp* qp, const bhca_gid* group);

/* One request, or a burst of one kind, which is the cheapest way to post. */
BHCA_FUNCTION bhca_posted bhca_post_send(bhca_qp* qp, const bhca_send* request);
BHCA_FUNCTION bhca_posted bhca_post_sends(bhca_qp* qp, const bhca_send* burst, size_t count);
BHCA_FUNCTION bhca_posted bhca_post_write(bhca_qp* qp, const bhca_write* request);
BHCA_FUNCTION bhca_posted bhca_post_writes(bhca_qp* qp, const bhca_write* burst, size_t count);
BHCA_FUNCTION bhca_posted bhca_post_read(bhca_qp* qp, const bhca_read* request);
BHCA_FUNCTION bhca_posted bhca_post_reads(bhca_qp* qp, const bhca_read* burst, size_t count);
BHCA_FUNCTION bhca_posted bhca_post_datagram(bhca_qp* qp, const bhca_datagram* request);
BHCA_FUNCTION bhca_posted bhca_post_datagrams(bhca_qp* qp, const bhca_datagram* burst, size_t count);
BHCA_FUNCTION bhca_posted bhca_post_compare_swap(bhca_qp* qp, const bhca_compare_swap* request);
BHCA_FUNCTION bhca_posted bhca_post_compare_swaps(bhca_qp* qp, const bhca_compare_swap* burst, size_t count);
BHCA_FUNCTION bhca_posted bhca_post_fetch_add(bhca_qp* qp, const bhca_fetch_add* request);
BHCA_FUNCTION bhca_posted bhca_post_fetch_adds(bhca_qp* qp, const bhca_fetch_add* burst, size_t count);
BHCA_FUNCTION bhca_posted bhca_post_request(bhca_qp* qp, const bhca_request* request);
BHCA_FUNCTION bhca_posted bhca_post_requests(bhca_qp* qp, const bhca_request* burst, size_t count);
BHCA_FUNCTION bhca_posted bhca_post_receive(bhca_qp* qp, const bhca_receive* request);
BHCA_FUNCTION bhca_posted bhca_post_receives(bhca_qp* qp, const bhca_receive* burst, size_t count);
BHCA_FUNCTION bhca_posted bhca_post_scatter_receive(bhca_qp* qp, const bhca_scatter_receive* request);
BHCA_FUNCTION bhca_posted bhca_post_scatter_receives(bhca_qp* qp, const bhca_scatter_receive* burst,
                                                     size_t count);
