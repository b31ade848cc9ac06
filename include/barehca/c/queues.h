/* Completion queues and shared receive queues. With their queue pairs, they are one thread's at a time. */
#pragma once

#include <barehca/c/requests.h>
#include <barehca/detail/poll.h>

typedef struct bhca_cq_options {
  uint32_t size;
  uint32_t depth;
} bhca_cq_options;

#define BHCA_CQ_OPTIONS_INIT \
  { .size = sizeof(bhca_cq_options), .depth = 1023 }

/* `options` and `granted` may be NULL, or the same. */
BHCA_FUNCTION int bhca_create_cq(bhca_device* device, const bhca_cq_options* options, bhca_cq** cq,
                                 bhca_cq_options* granted);
BHCA_FUNCTION int bhca_destroy_cq(bhca_cq* cq);

/* Takes completions that are waiting, oldest first, and returns how many. It never blocks. */
BHCA_FUNCTION size_t bhca_poll(bhca_cq* cq, bhca_completion* into, size_t room);

/* In C the same call is inline. The function above is for other languages, and for taking its address. */
#define bhca_poll(...) bhca_detail_poll_cq(__VA_ARGS__)

/* Polls until one completion arrives, and gives it whether it failed or not. */
BHCA_FUNCTION int bhca_wait_completion(bhca_cq* cq, int64_t timeout, bhca_completion* completion);

enum { BHCA_WAKE_ANY, BHCA_WAKE_SOLICITED };

/* Poll once more after arming. The descriptor is the CQ's, and stays readable until acknowledged. */
BHCA_FUNCTION int bhca_arm_cq(bhca_cq* cq, uint32_t wake);
BHCA_FUNCTION int bhca_cq_descriptor(const bhca_cq* cq, int* descriptor);
BHCA_FUNCTION int bhca_acknowledge_cq(bhca_cq* cq, uint64_t* wakeups); /* `wakeups` may be NULL. */

/* Sleeps until the armed CQ wakes, and acknowledges that. */
BHCA_FUNCTION int bhca_sleep_on_cq(bhca_cq* cq, int64_t timeout);

BHCA_FUNCTION uint32_t bhca_cq_number(const bhca_cq* cq);
BHCA_FUNCTION uint32_t bhca_cq_depth(const bhca_cq* cq);
BHCA_FUNCTION uint64_t bhca_cq_demand(const bhca_cq* cq);

/* Both are safe under traffic. Fitting grows the CQ to its demand. `granted` may be NULL. */
BHCA_FUNCTION int bhca_resize_cq(bhca_cq* cq, uint32_t depth, uint32_t* granted);
BHCA_FUNCTION int bhca_fit_cq(bhca_cq* cq, uint32_t* granted);

typedef struct bhca_srq_options {
  uint32_t size;
  uint32_t depth;
  uint32_t scatter;
} bhca_srq_options;

#define BHCA_SRQ_OPTIONS_INIT \
  { .size = sizeof(bhca_srq_options), .depth = 255, .scatter = 1 }

/* `options` and `granted` may be NULL, or the same. */
BHCA_FUNCTION int bhca_create_srq(bhca_pd* pd, const bhca_srq_options* options, bhca_srq** srq,
                                  bhca_srq_options* granted);
BHCA_FUNCTION int bhca_destroy_srq(bhca_srq* srq);
BHCA_FUNCTION uint32_t bhca_srq_number(const bhca_srq* srq);

/* Either may be NULL. Only `limit` asks the card; it is 0 once it has fired. */
BHCA_FUNCTION int bhca_query_srq(const bhca_srq* srq, bhca_srq_options* granted, uint32_t* limit);

/* Raises BHCA_EVENT_SRQ_LIMIT, once, when fewer than `limit` receives remain. 0 disarms. */
BHCA_FUNCTION int bhca_arm_srq(bhca_srq* srq, uint32_t limit);

BHCA_FUNCTION bhca_posted bhca_post_srq_receive(bhca_srq* srq, const bhca_receive* request);
BHCA_FUNCTION bhca_posted bhca_post_srq_receives(bhca_srq* srq, const bhca_receive* burst, size_t count);
BHCA_FUNCTION bhca_posted bhca_post_srq_scatter_receive(bhca_srq* srq, const bhca_scatter_receive* request);
BHCA_FUNCTION bhca_posted bhca_post_srq_scatter_receives(bhca_srq* srq, const bhca_scatter_receive* burst,
                                                         size_t count);
