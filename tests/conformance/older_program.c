/* A program built against an older header, in which each structure ended sooner. It declares them itself. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

struct options {
  uint32_t size;
  uint32_t pages;
};

struct info {
  uint32_t size;
  uint32_t model;
  const char* name;
};

struct qp_options {
  uint32_t size;
  uint32_t transport;
  void* cq;
};

struct qp_creation {
  uint32_t size;
  uint32_t transport;
  uint32_t send_depth;
};

const char* bhca_last_error(void);
int bhca_open(const char* name, const struct options* options, void** device, struct info* info);
int bhca_wait_active(const void* device, uint32_t port, int64_t timeout);
int bhca_create_pd(void* device, void** pd);
int bhca_create_cq(void* device, const void* options, void** cq, void* granted);
int bhca_create_qp(void* pd, const struct qp_options* options, void** qp, struct qp_creation* granted);
int bhca_destroy_qp(void* qp);
int bhca_destroy_cq(void* cq);
int bhca_destroy_pd(void* pd);
int bhca_close(void* device);

enum { junk = 0xa5, default_depth = 128 };

/* What follows a structure would be a bad option if it were read, and must not be written. */
#define FENCED(type)          \
  struct {                    \
    struct type value;        \
    unsigned char after[512]; \
  }

static int untouched(const unsigned char* after, size_t size) {
  return after[0] == junk && memcmp(after, after + 1, size - 1) == 0;
}

static int fail(const char* why) {
  fprintf(stderr, "%s\n", why);
  return 1;
}

int main(int argc, char** argv) {
  if (argc != 2) return fail("usage: older-program DEVICE");
  struct {
    FENCED(options) options;
    FENCED(info) info;
    FENCED(qp_options) qp_options;
    FENCED(qp_creation) granted;
  } all;
  memset(&all, junk, sizeof all);
  all.options.value = (struct options){.size = sizeof(struct options)};
  all.info.value.size = sizeof(struct info);
  all.granted.value.size = sizeof(struct qp_creation);

  /* The port becomes Active only if the subnet manager, which these options lack, took its default. */
  void *device, *pd, *cq, *qp;
  if (bhca_open(argv[1], &all.options.value, &device, &all.info.value) ||
      bhca_wait_active(device, 1, INT64_C(60000000000)) || bhca_create_pd(device, &pd) ||
      bhca_create_cq(device, NULL, &cq, NULL))
    return fail(bhca_last_error());
  all.qp_options.value = (struct qp_options){.size = sizeof(struct qp_options), .cq = cq};
  if (bhca_create_qp(pd, &all.qp_options.value, &qp, &all.granted.value)) return fail(bhca_last_error());

  if (strcmp(all.info.value.name, argv[1]) != 0) return fail("the device's name is wrong");
  if (all.granted.value.send_depth < default_depth) return fail("the QP lacks its default depth");
  if (!untouched(all.info.after, sizeof all.info.after) ||
      !untouched(all.granted.after, sizeof all.granted.after))
    return fail("the library wrote past a structure");
  if (bhca_destroy_qp(qp) || bhca_destroy_cq(cq) || bhca_destroy_pd(pd) || bhca_close(device))
    return fail(bhca_last_error());
  puts("still works");
  return 0;
}
