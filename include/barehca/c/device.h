/* Devices, their ports and their events. */
#pragma once

#include <barehca/c/base.h>

/* The library fills it in, `size` included. It and its strings last only as long as the visit. */
typedef struct bhca_listing {
  uint32_t size;
  int32_t numa_node; /* -1 if unknown. */
  uint32_t vendor_id;
  uint32_t device_id;
  const char* name;
  const char* chip;
  const char* kernel_driver; /* Empty if none is bound. */
  const char* obstacle;      /* Why it cannot be opened as it is. Empty if none is known. */
} bhca_listing;

BHCA_FUNCTION int bhca_list_devices(void (*visit)(void* context, const bhca_listing* listing), void* context);
BHCA_FUNCTION int bhca_list_models(void (*visit)(void* context, const char* name), void* context);

enum { BHCA_PAGES_AUTOMATIC, BHCA_PAGES_HUGE, BHCA_PAGES_ORDINARY };
enum { BHCA_PROGRESS_THREAD, BHCA_PROGRESS_MANUAL };
enum { BHCA_LOG_ERROR, BHCA_LOG_WARNING, BHCA_LOG_INFO, BHCA_LOG_TRACE };

typedef struct bhca_device_options {
  uint32_t size;
  uint32_t pages;
  uint32_t progress;
  uint32_t subnet_manager;
  uint32_t vector_code;
  uint32_t trace_commands;
  int64_t command_timeout;
  const char* description;

  /* Gets one line at a time, from any thread. It must not call into the library. */
  void (*log)(void* context, uint32_t level, const char* line);
  void* log_context;

  /* The profile: the least that the card's tables must hold. 0 takes the default. */
  uint32_t queue_pairs;
  uint32_t completion_queues;
  uint32_t shared_receive_queues;
  uint32_t regions;
  uint32_t translation_entries;
  uint32_t multicast_groups;
  uint32_t responder_depth;
  uint32_t reserved; /* 0 */
} bhca_device_options;

#define BHCA_DEVICE_OPTIONS_INIT                                                \
  {                                                                             \
    .size = sizeof(bhca_device_options), .subnet_manager = 1, .vector_code = 1, \
    .command_timeout = BHCA_SECONDS(60)                                         \
  }

enum {
  BHCA_CAN_RC = 1 << 0,
  BHCA_CAN_UC = 1 << 1,
  BHCA_CAN_UD = 1 << 2,
  BHCA_CAN_RDMA_READ = 1 << 3,
  BHCA_CAN_ATOMICS = 1 << 4,
  BHCA_CAN_SRQ = 1 << 5,
  BHCA_CAN_MULTICAST = 1 << 6,
  BHCA_CAN_PATH_MIGRATION = 1 << 7,
  BHCA_CAN_CQ_RESIZE = 1 << 8,
};

typedef struct bhca_transport_limits {
  bhca_qp_sizes sizes;
  uint32_t write_gather;
  uint32_t read_scatter;
  uint32_t reserved;
  uint64_t message_bytes;
} bhca_transport_limits;

/* The strings belong to the device. */
typedef struct bhca_device_info {
  uint32_t size;
  uint32_t model; /* Software and not silicon: timings say nothing of a card. */
  const char* name;
  const char* family;
  const char* chip;
  const char* firmware;
  const char* board_id;
  uint64_t node_guid;
  uint64_t system_image_guid;
  uint32_t vendor_id;
  uint32_t device_id;
  uint32_t hardware_version;
  uint32_t ports;
  int32_t numa_node; /* -1 if unknown. */
  uint32_t ack_delay;
  uint32_t capabilities;

  /* The limits. */
  uint32_t mtu;
  bhca_transport_limits rc, uc, ud;
  uint32_t initiator_depth;
  uint32_t responder_depth;
  uint32_t queue_pairs;
  uint32_t completion_queues;
  uint32_t cq_depth;
  uint32_t shared_receive_queues;
  uint32_t srq_depth;
  uint32_t srq_scatter;
  uint32_t protection_domains;
  uint32_t regions;
  uint32_t multicast_groups;
  uint32_t multicast_members;
  uint32_t pkeys;
  uint32_t gids;
} bhca_device_info;

typedef struct bhca_device_usage {
  uint32_t size;
  char memory_source[28];
  uint64_t pinned_bytes;
  uint64_t context_bytes;
  uint64_t translation_entries;
  uint64_t commands;
  uint64_t management_commands;
  uint64_t management_packets_dropped;
} bhca_device_usage;

/* A NULL or empty `name` is $BAREHCA_DEVICE, or else the first card. `options` and `info` may be NULL. */
BHCA_FUNCTION int bhca_open(const char* name, const bhca_device_options* options, bhca_device** device,
                            bhca_device_info* info);
BHCA_FUNCTION int bhca_close(bhca_device* device);

/* Neither sends the card a command. */
BHCA_FUNCTION int bhca_query_device(const bhca_device* device, bhca_device_info* info);
BHCA_FUNCTION int bhca_query_usage(const bhca_device* device, bhca_device_usage* usage);

/* With BHCA_PROGRESS_MANUAL: answers management packets and collects events. It never sleeps. */
BHCA_FUNCTION int bhca_progress(bhca_device* device);

enum {
  BHCA_EVENT_PORT_ACTIVE,
  BHCA_EVENT_PORT_DOWN,
  BHCA_EVENT_PORT_LID_CHANGED,
  BHCA_EVENT_PORT_PKEYS_CHANGED,
  BHCA_EVENT_PORT_GIDS_CHANGED,
  BHCA_EVENT_PORT_SM_CHANGED,
  BHCA_EVENT_PORT_REREGISTER,
  BHCA_EVENT_QP_ESTABLISHED,
  BHCA_EVENT_QP_DRAINED,
  BHCA_EVENT_QP_MIGRATED,
  BHCA_EVENT_QP_MIGRATION_FAILED,
  BHCA_EVENT_QP_INVALID_REQUEST,
  BHCA_EVENT_QP_ACCESS_VIOLATION,
  BHCA_EVENT_QP_FATAL,
  BHCA_EVENT_QP_LAST_SRQ_RECEIVE,
  BHCA_EVENT_CQ_ERROR,
  BHCA_EVENT_SRQ_LIMIT,
  BHCA_EVENT_SRQ_ERROR,
  BHCA_EVENT_DEVICE_FATAL,
  BHCA_EVENT_EVENTS_LOST,
};

typedef struct bhca_event {
  uint32_t size;
  uint32_t kind;
  uint32_t number; /* Of the port, QP, CQ or SRQ that the kind names; otherwise 0. */
} bhca_event;

BHCA_FUNCTION int bhca_next_event(bhca_device* device, int64_t timeout, bhca_event* event);
BHCA_FUNCTION const char* bhca_describe_event(uint32_t kind);

/* For epoll: readable while an event is waiting. It belongs to the device. */
BHCA_FUNCTION int bhca_event_descriptor(const bhca_device* device, int* descriptor);

enum { BHCA_PORT_DOWN = 1, BHCA_PORT_INIT, BHCA_PORT_ARMED, BHCA_PORT_ACTIVE };

typedef struct bhca_port_info {
  uint32_t size;
  uint32_t state;
  uint64_t guid;
  uint32_t physical_state;
  uint32_t lid;
  uint32_t lmc;
  uint32_t sm_lid;
  uint32_t sm_service_level;
  uint32_t mtu;
  uint32_t max_mtu;
  uint32_t lanes;
  uint32_t rate_mbps;
  uint32_t data_vls;
  uint32_t capability_mask;
  uint32_t subnet_timeout;
  uint32_t pkey_violations;
  uint32_t qkey_violations;
} bhca_port_info;

typedef struct bhca_port_counters {
  uint32_t size;
  uint32_t reserved;
  uint64_t sent_packets;
  uint64_t sent_bytes;
  uint64_t received_packets;
  uint64_t received_bytes;
  uint64_t send_discards;
  uint64_t receive_errors;
  uint64_t symbol_errors;
  uint64_t link_recoveries;
  uint64_t link_downs;
  uint64_t management_drops;
} bhca_port_counters;

/* Ports are numbered from 1. */
BHCA_FUNCTION int bhca_wait_active(const bhca_device* device, uint32_t port, int64_t timeout);
BHCA_FUNCTION int bhca_query_port(const bhca_device* device, uint32_t port, bhca_port_info* info);
BHCA_FUNCTION int bhca_query_gid(const bhca_device* device, uint32_t port, uint32_t index, bhca_gid* gid);
BHCA_FUNCTION int bhca_query_pkey(const bhca_device* device, uint32_t port, uint32_t index, uint16_t* pkey);
BHCA_FUNCTION int bhca_query_port_counters(const bhca_device* device, uint32_t port,
                                           bhca_port_counters* counters);
BHCA_FUNCTION int bhca_clear_port_counters(bhca_device* device, uint32_t port);
BHCA_FUNCTION const char* bhca_describe_port_state(uint32_t state);
