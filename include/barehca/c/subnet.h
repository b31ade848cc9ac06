/* Paths, multicast groups and IP addresses. docs/subnet.md is the manual. */
#pragma once

#include <barehca/c/base.h>

typedef struct bhca_membership bhca_membership;

/* In wire order. IPv4 is held as ::ffff:a.b.c.d. */
typedef struct bhca_ip {
  uint8_t bytes[16];
} bhca_ip;

typedef struct bhca_path_options {
  uint32_t size;
  uint32_t pkey_index;
  uint64_t service_id;
} bhca_path_options;

#define BHCA_PATH_OPTIONS_INIT \
  { sizeof(bhca_path_options), 0, 0 }

/* The way from a local port to another, and back. */
typedef struct bhca_path {
  bhca_gid source;
  bhca_gid destination;
  uint32_t source_lid;
  uint32_t destination_lid;
  uint32_t source_path_bits;
  uint32_t pkey;
  uint32_t service_level;
  uint32_t mtu;             /* Bytes. */
  uint32_t rate_mbps;       /* 0 if it is not known. */
  uint32_t packet_lifetime; /* One way: 4.096 us times 2^n. */
  uint32_t hop_limit;       /* Above 1 if the path leaves the subnet. */
  uint32_t traffic_class;
  uint32_t flow_label;
  uint32_t reserved[5]; /* Must be 0. */
} bhca_path;

typedef struct bhca_join_options {
  uint32_t size;
  uint32_t send_only;
  uint32_t pkey_index;
  uint32_t create;   /* Not 0: if there is no such group, make one like the IP broadcast group. */
  uint32_t has_qkey; /* Not 0: a group so made gets `qkey`. */
  uint32_t qkey;
} bhca_join_options;

#define BHCA_JOIN_OPTIONS_INIT \
  { sizeof(bhca_join_options), 0, 0, 1, 0, 0 }

typedef struct bhca_group {
  uint32_t size;
  bhca_address address; /* For bhca_create_ah(). Its destination is the group's GID. */
  uint32_t qkey;
  uint32_t pkey;
  uint32_t mtu;
  uint32_t packet_lifetime;
} bhca_group;

/* `options` may be NULL. EHOSTUNREACH if the subnet manager knows no path. */
BHCA_FUNCTION int bhca_find_path(const bhca_device* device, uint32_t port, const bhca_gid* destination,
                                 const bhca_path_options* options, int64_t timeout, bhca_path* path);
BHCA_FUNCTION int bhca_path_address(const bhca_path* path, bhca_address* address);

/* Returns at once. `options` may be NULL. */
BHCA_FUNCTION int bhca_join(bhca_device* device, uint32_t port, const bhca_gid* group,
                            const bhca_join_options* options, bhca_membership** membership);
BHCA_FUNCTION int bhca_leave(bhca_membership* membership);

/* EAGAIN while the port is not in the group. It clears the descriptor. */
BHCA_FUNCTION int bhca_poll_membership(bhca_membership* membership, bhca_group* group);
BHCA_FUNCTION int bhca_wait_membership(bhca_membership* membership, int64_t timeout, bhca_group* group);
BHCA_FUNCTION int bhca_membership_descriptor(const bhca_membership* membership, int* descriptor);

/* With a `prefix_length`, the text is a port's own address such as "10.0.0.1/24". With NULL, a plain one. */
BHCA_FUNCTION int bhca_parse_ip(const char* text, bhca_ip* address, uint32_t* prefix_length);

/* A NULL `address` takes the port's away. */
BHCA_FUNCTION int bhca_set_ip(bhca_device* device, uint32_t port, const bhca_ip* address,
                              uint32_t prefix_length);

/* EADDRNOTAVAIL if the port has none. */
BHCA_FUNCTION int bhca_query_ip(const bhca_device* device, uint32_t port, bhca_ip* address,
                                uint32_t* prefix_length);

/* EHOSTUNREACH if nobody answers. */
BHCA_FUNCTION int bhca_resolve(const bhca_device* device, uint32_t port, const bhca_ip* address,
                               int64_t timeout, bhca_gid* gid);
