/* A DPDK program with one queue pair for each lcore. Lcores exchange mbufs in pairs, with no lock and no
 * copy. */
#include <barehca/barehca.h>
#include <inttypes.h>
#include <rte_cycles.h>
#include <rte_eal.h>
#include <rte_errno.h>
#include <rte_launch.h>
#include <rte_mbuf.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Gives each lcore a queue pair, and has the lcores exchange and check mbufs in pairs.\n"
    "\n"
    "Usage: lcore-pairs [EAL_OPTION...] [-- DEVICE]\n"
    "\n"
    "An odd lcore talks to itself. Without DEVICE, the card is the one that\n"
    "BAREHCA_DEVICE names, or else the first.\n"
    "\n"
    "Example:\n"
    "  lcore-pairs -l 0-1 --no-huge -m 256 --no-pci --no-shconf -- model:cx3\n";

enum {
  MESSAGES = 10000,
  MESSAGE_WORDS = 128,
  DEPTH = 64,
  BURST = 16,
  POOL_CACHE = 32,
  PATIENCE_SECONDS = 60
};
#define MESSAGE_BYTES (MESSAGE_WORDS * sizeof(uint64_t))

/* All that one lcore touches. */
struct worker {
  unsigned index, peer;
  struct rte_mempool* pool;
  bhca_cq* cq;
  bhca_qp* qp;
  uint64_t sends_posted, sent, receives_posted, received;
} __rte_cache_aligned;

static struct worker workers[RTE_MAX_LCORE];

/* A mempool is a few chunks of memory, and each becomes a region. */
struct regions {
  bhca_pd* pd;
  bhca_mr** each;
};

static void die(const char* why) {
  fprintf(stderr, "%s\n", why);
  _Exit(EXIT_FAILURE); /* other lcores may be running */
}

static void must(int error) {
  if (error != 0) die(bhca_last_error());
}

static void register_chunk(struct rte_mempool* pool __rte_unused, void* argument,
                           struct rte_mempool_memhdr* chunk, unsigned index) {
  struct regions* regions = argument;
  must(bhca_register_memory(regions->pd, chunk->addr, chunk->len, BHCA_ACCESS_LOCAL_WRITE,
                            &regions->each[index]));
}

/* An mbuf keeps its region's key in its private area, so the data path looks nothing up. */
static void note_key(struct rte_mempool* pool, void* argument, void* mbuf, unsigned index __rte_unused) {
  const struct regions* regions = argument;
  for (unsigned i = 0; i < pool->nb_mem_chunks; ++i) {
    const bhca_slice start = bhca_mr_slice(regions->each[i], 0, 0);
    if ((uintptr_t)mbuf - start.address < bhca_mr_size(regions->each[i])) {
      *(uint32_t*)rte_mbuf_to_priv(mbuf) = start.key;
    }
  }
}

static bhca_slice slice_of(struct rte_mbuf* mbuf) {
  return (bhca_slice){rte_pktmbuf_mtod(mbuf, uintptr_t), MESSAGE_BYTES, *(uint32_t*)rte_mbuf_to_priv(mbuf)};
}

static uint64_t word_of(unsigned sender, uint64_t message, unsigned word) {
  return (uint64_t)sender << 48 | (message * MESSAGE_WORDS + word);
}

/* Takes as many mbufs as a queue has room and use for. */
static unsigned take_mbufs(const struct worker* self, uint64_t posted, uint64_t finished,
                           struct rte_mbuf** mbufs) {
  const uint64_t room = RTE_MIN(DEPTH - (posted - finished), MESSAGES - posted);
  const unsigned count = (unsigned)RTE_MIN(room, (uint64_t)BURST);
  return count > 0 && rte_pktmbuf_alloc_bulk(self->pool, mbufs, count) == 0 ? count : 0;
}

static void post_receives(struct worker* self) {
  struct rte_mbuf* mbufs[BURST];
  bhca_receive burst[BURST];
  const unsigned count = take_mbufs(self, self->receives_posted, self->received, mbufs);
  if (count == 0) return;
  for (unsigned i = 0; i < count; ++i) burst[i] = (bhca_receive){(uintptr_t)mbufs[i], slice_of(mbufs[i])};
  must(bhca_check_posted(bhca_post_receives(self->qp, burst, count)));
  self->receives_posted += count;
}

static void post_sends(struct worker* self) {
  struct rte_mbuf* mbufs[BURST];
  bhca_send burst[BURST];
  const unsigned count = take_mbufs(self, self->sends_posted, self->sent, mbufs);
  if (count == 0) return;
  for (unsigned i = 0; i < count; ++i) {
    uint64_t* words = rte_pktmbuf_mtod(mbufs[i], uint64_t*);
    for (unsigned w = 0; w < MESSAGE_WORDS; ++w) words[w] = word_of(self->index, self->sends_posted + i, w);
    burst[i] = (bhca_send){.id = (uintptr_t)mbufs[i], .from = slice_of(mbufs[i])};
  }
  must(bhca_check_posted(bhca_post_sends(self->qp, burst, count)));
  self->sends_posted += count;
}

static void complete(struct worker* self, const bhca_completion* done) {
  struct rte_mbuf* mbuf = (struct rte_mbuf*)(uintptr_t)done->id;
  must(bhca_check_completion(done));
  if (done->operation == BHCA_OP_RECEIVE) {
    const uint64_t* words = rte_pktmbuf_mtod(mbuf, const uint64_t*);
    bool is_right = done->bytes == MESSAGE_BYTES;
    for (unsigned w = 0; w < MESSAGE_WORDS; ++w)
      is_right &= words[w] == word_of(self->peer, self->received, w);
    if (!is_right) die("a message arrived damaged, or out of order");
    ++self->received;
  } else {
    ++self->sent;
  }
  rte_pktmbuf_free(mbuf);
}

static int exchange(void* argument __rte_unused) {
  struct worker* self = &workers[rte_lcore_index(-1)];
  uint64_t last_news = rte_get_timer_cycles();
  while (self->sent < MESSAGES || self->received < MESSAGES) {
    post_receives(self);
    post_sends(self);
    bhca_completion done[BURST];
    const size_t count = bhca_poll(self->cq, done, BURST);
    for (size_t i = 0; i < count; ++i) complete(self, &done[i]);
    if (count > 0) last_news = rte_get_timer_cycles();
    if (rte_get_timer_cycles() - last_news > PATIENCE_SECONDS * rte_get_timer_hz())
      die("the traffic has stalled");
  }
  return 0;
}

static void make_workers(bhca_device* device, bhca_pd* pd, struct rte_mempool* pool, unsigned count) {
  for (unsigned i = 0; i < count; ++i) {
    workers[i] = (struct worker){.index = i, .peer = RTE_MIN(i ^ 1, count - 1), .pool = pool};
    must(bhca_create_cq(device, NULL, &workers[i].cq, NULL));
    bhca_qp_options options = BHCA_QP_OPTIONS_INIT;
    options.cq = workers[i].cq;
    options.sizes.send_depth = options.sizes.receive_depth = DEPTH;
    must(bhca_create_qp(pd, &options, &workers[i].qp, NULL));
  }
  for (unsigned i = 0; i < count; ++i) {
    bhca_endpoint peer = {.size = sizeof peer};
    must(bhca_query_endpoint(workers[workers[i].peer].qp, &peer));
    must(bhca_connect(workers[i].qp, &peer, NULL));
  }
}

static void run(bhca_device* device, struct rte_mempool* pool, unsigned count) {
  struct regions regions = {.each = (bhca_mr**)calloc(pool->nb_mem_chunks, sizeof(bhca_mr*))};
  if (regions.each == NULL) die("out of memory");
  must(bhca_create_pd(device, &regions.pd));
  rte_mempool_mem_iter(pool, register_chunk, &regions);
  rte_mempool_obj_iter(pool, note_key, &regions);
  make_workers(device, regions.pd, pool, count);

  rte_eal_mp_remote_launch(exchange, NULL, CALL_MAIN);
  rte_eal_mp_wait_lcore();
  if (!rte_mempool_full(pool)) die("an mbuf never came back");

  for (unsigned i = 0; i < count; ++i) {
    printf("worker %u checked %" PRIu64 " messages from worker %u\n", i, workers[i].received,
           workers[i].peer);
    must(bhca_destroy_qp(workers[i].qp));
    must(bhca_destroy_cq(workers[i].cq));
  }
  for (unsigned i = 0; i < pool->nb_mem_chunks; ++i) must(bhca_deregister_memory(regions.each[i]));
  free((void*)regions.each);
  must(bhca_destroy_pd(regions.pd));
}

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0) return fputs(help, stdout) == EOF;
  }
  /* The EAL starts first, so that the driver takes its memory and shares its VFIO container. */
  const int parsed = rte_eal_init(argc, argv);
  if (parsed < 0) die("the EAL did not start; see --help for an example");
  if (argc - parsed > 2) die("give one device after --, and nothing else");
  bhca_device* device = NULL;
  must(bhca_open(argv[parsed + 1], NULL, &device, NULL));
  must(bhca_wait_active(device, 1, BHCA_SECONDS(PATIENCE_SECONDS)));

  const unsigned count = rte_lcore_count();
  struct rte_mempool* pool =
      rte_pktmbuf_pool_create("messages", count * 2 * (DEPTH + POOL_CACHE), POOL_CACHE, RTE_MBUF_PRIV_ALIGN,
                              RTE_MBUF_DEFAULT_BUF_SIZE, SOCKET_ID_ANY);
  if (pool == NULL) die(rte_strerror(rte_errno));
  run(device, pool, count);

  /* The card loses the memory before the EAL does. */
  must(bhca_close(device));
  rte_mempool_free(pool);
  return rte_eal_cleanup() == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
