/* The connection manager. docs/connections.md is the manual. */
#pragma once

#include <barehca/c/queue_pair.h>
#include <barehca/c/subnet.h>

typedef struct bhca_cm bhca_cm;
typedef struct bhca_listener bhca_listener;
typedef struct bhca_connection bhca_connection;

typedef struct bhca_socket_address {
  bhca_ip ip; /* For a listener, :: is any address, and 0.0.0.0 any of IPv4. */
  uint32_t port;
} bhca_socket_address;

/* "10.0.0.2:7471", "[fd00::2]:7471", or ":7471" for any address. */
BHCA_FUNCTION int bhca_parse_socket_address(const char* text, bhca_socket_address* address);

/* Each has its own ports. The usual one is UDP for UD, and TCP otherwise. */
enum {
  BHCA_PORT_SPACE_USUAL = 0,
  BHCA_PORT_SPACE_IPOIB = 0x0002,
  BHCA_PORT_SPACE_TCP = 0x0106,
  BHCA_PORT_SPACE_UDP = 0x0111,
  BHCA_PORT_SPACE_IB = 0x013f,
};

/* One queue of events. Its listeners and connections must be destroyed before it. */
BHCA_FUNCTION int bhca_create_cm(bhca_device* device, bhca_cm** cm);
BHCA_FUNCTION int bhca_destroy_cm(bhca_cm* cm);

typedef struct bhca_listen_options {
  uint32_t size;
  uint32_t transport;                 /* BHCA_UD answers service lookups. */
  const bhca_socket_address* address; /* NULL: by `service_id`. Port 0 takes a free one. */
  uint64_t service_id;
  uint32_t port_space;
  uint32_t backlog; /* Requests that may wait for bhca_next_cm_event(), at most 4096. */
} bhca_listen_options;

#define BHCA_LISTEN_OPTIONS_INIT \
  { .size = sizeof(bhca_listen_options), .transport = BHCA_RC, .backlog = 128 }

typedef struct bhca_listener_info {
  uint32_t size;
  bhca_socket_address address; /* With the port that was taken. Zero if it listens by service id. */
  uint64_t service_id;
  uint64_t id; /* As events name it. */
} bhca_listener_info;

/* `info` may be NULL. EADDRINUSE if the service has a listener. */
BHCA_FUNCTION int bhca_listen(bhca_cm* cm, const bhca_listen_options* options, bhca_listener** listener,
                              bhca_listener_info* info);
BHCA_FUNCTION int bhca_destroy_listener(bhca_listener* listener);

/* What to connect to: `address`, or `gid` and `service_id`. */
typedef struct bhca_target {
  uint32_t size;
  uint32_t port_space;
  const bhca_socket_address* address;
  const bhca_gid* gid; /* Beside `address`, it takes the place of ARP. */
  uint64_t service_id;
  const bhca_path* path;             /* Takes the place of `gid`, and of asking the subnet administrator. */
  const bhca_socket_address* source; /* NULL: the port's IP address, and a port of our choice. */
} bhca_target;

#define BHCA_TARGET_INIT \
  { .size = sizeof(bhca_target) }

/* The fields of bhca_connection_options that may be left out. Without its bit, each must be 0. */
enum {
  BHCA_GIVEN_INITIATOR_DEPTH = 1 << 0,
  BHCA_GIVEN_RESPONDER_RESOURCES = 1 << 1,
  BHCA_GIVEN_ACK_TIMEOUT = 1 << 2,
};

typedef struct bhca_connection_options {
  uint32_t size;
  uint32_t given; /* A depth that is left out is the device's limit for it. One that is given as 0 is 0. */
  const void* private_data;
  uint32_t private_bytes;
  uint32_t initiator_depth;
  uint32_t responder_resources;
  uint32_t ack_timeout;
  uint32_t min_rnr_timer;
  uint32_t rnr_retry_count;

  /* The side that connects chooses these for both. */
  uint32_t retry_count;
  uint32_t message_retries;
  int64_t message_timeout; /* Nanoseconds. */
} bhca_connection_options;

#define BHCA_CONNECTION_OPTIONS_INIT                                                                      \
  {                                                                                                       \
    .size = sizeof(bhca_connection_options), .min_rnr_timer = 12, .rnr_retry_count = 7, .retry_count = 7, \
    .message_retries = 15, .message_timeout = BHCA_SECONDS(1)                                             \
  }

/* Returns at once; an event tells the outcome. In both, `options` may be NULL. */
BHCA_FUNCTION int bhca_cm_connect(bhca_cm* cm, bhca_qp* qp, const bhca_target* target,
                                  const bhca_connection_options* options, bhca_connection** connection);
BHCA_FUNCTION int bhca_accept(bhca_connection* request, bhca_qp* qp, const bhca_connection_options* options);

BHCA_FUNCTION int bhca_reject(bhca_connection* connection, const void* private_data, size_t private_bytes);
BHCA_FUNCTION int bhca_wait_established(bhca_connection* connection, int64_t timeout);
BHCA_FUNCTION int bhca_disconnect(bhca_connection* connection);

/* Rejects or disconnects, and leaves the queue pair as it is. */
BHCA_FUNCTION int bhca_destroy_connection(bhca_connection* connection);
BHCA_FUNCTION uint64_t bhca_connection_id(const bhca_connection* connection);

/* Stands for a queue pair that the program moves through its states itself. */
typedef struct bhca_qp_description {
  uint32_t size;
  uint32_t transport;
  uint32_t number;
  uint32_t uses_srq;
  uint32_t qkey;
  uint32_t port;
  uint32_t pkey_index;
} bhca_qp_description;

#define BHCA_QP_DESCRIPTION_INIT \
  { .size = sizeof(bhca_qp_description), .transport = BHCA_RC, .port = 1 }

BHCA_FUNCTION int bhca_cm_connect_described(bhca_cm* cm, const bhca_qp_description* qp,
                                            const bhca_target* target, const bhca_connection_options* options,
                                            bhca_connection** connection);
BHCA_FUNCTION int bhca_accept_described(bhca_connection* request, const bhca_qp_description* qp,
                                        const bhca_connection_options* options);

/* Fills `change` in for bhca_modify_qp(). */
BHCA_FUNCTION int bhca_step_to(const bhca_connection* connection, uint32_t state, bhca_qp_attributes* change);
BHCA_FUNCTION int bhca_establish(bhca_connection* connection);

enum {
  BHCA_CM_REQUEST,
  BHCA_CM_REPLY,
  BHCA_CM_ESTABLISHED,
  BHCA_CM_REJECTED,
  BHCA_CM_UNREACHABLE,
  BHCA_CM_DISCONNECTED,
  BHCA_CM_TIME_WAIT_ENDED,
};

enum {
  BHCA_CAUSE_NONE,
  BHCA_CAUSE_LOCAL,
  BHCA_CAUSE_PEER,
  BHCA_CAUSE_NO_LISTENER,
  BHCA_CAUSE_NO_ADDRESS,
  BHCA_CAUSE_NO_PATH,
  BHCA_CAUSE_TIMED_OUT,
  BHCA_CAUSE_STALE,
  BHCA_CAUSE_PORT_DOWN,
  BHCA_CAUSE_FAILED,
};

/* What the peer sent, filled up with zeros: the length does not travel. */
typedef struct bhca_private_data {
  uint32_t length; /* Of the message's whole room. */
  uint8_t bytes[252];
} bhca_private_data;

typedef struct bhca_cm_event {
  uint32_t size;
  uint32_t kind;
  bhca_connection* request; /* With BHCA_CM_REQUEST; the program must destroy it. Otherwise NULL. */
  uint64_t connection;
  uint64_t listener; /* 0 on the side that connects. */
  uint32_t initiator_depth;
  uint32_t responder_resources;
  uint32_t cause;
  uint32_t reserved;
  bhca_private_data private_data;
} bhca_cm_event;

/* Set event->size first. ETIMEDOUT if none comes. */
BHCA_FUNCTION int bhca_next_cm_event(bhca_cm* cm, int64_t timeout, bhca_cm_event* event);
BHCA_FUNCTION const char* bhca_describe_cm_event(uint32_t kind);
BHCA_FUNCTION const char* bhca_describe_cause(uint32_t cause);

/* For epoll: readable while an event is waiting. It belongs to the manager. */
BHCA_FUNCTION int bhca_cm_descriptor(const bhca_cm* cm, int* descriptor);

typedef struct bhca_connection_info {
  uint32_t size;
  uint32_t transport;
  uint64_t service_id;
  uint32_t has_addresses; /* 0 if it was made by service id. */
  bhca_socket_address local_address;
  bhca_socket_address peer_address;
  uint32_t port;
  uint32_t pkey_index;
  bhca_path path;
  uint32_t peer_qpn;
  uint32_t peer_qkey;
  uint32_t peer_uses_srq;
  uint32_t peer_flow_control;
  uint32_t initiator_depth;
  uint32_t responder_resources;
  uint32_t retry_count;
  uint32_t rnr_retry_count;
  uint32_t cause;
  uint32_t reject_reason;
  uint32_t reserved;
  bhca_private_data private_data;
} bhca_connection_info;

BHCA_FUNCTION int bhca_query_connection(const bhca_connection* connection, bhca_connection_info* info);

/* For the whole device. */
typedef struct bhca_cm_counters {
  uint32_t size;
  uint32_t reserved;
  uint64_t open;
  uint64_t remembered;
  uint64_t retransmissions;
  uint64_t duplicates;
  uint64_t backlog_drops;
  uint64_t malformed;
} bhca_cm_counters;

BHCA_FUNCTION int bhca_query_cm_counters(const bhca_cm* cm, bhca_cm_counters* counters);
