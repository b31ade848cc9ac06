#include <barehca/barehca.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void must(int error) {
  if (error == 0) return;
  fprintf(stderr, "%s\n", bhca_last_error());
  exit(1);
}

static void connect_to(bhca_qp* qp, const bhca_qp* other) {
  bhca_endpoint peer = {.size = sizeof peer};
  must(bhca_query_endpoint(other, &peer));
  must(bhca_connect(qp, &peer, NULL));
}

int main(int argc, char** argv) {
  static char outbox[4096] = "hello", inbox[4096];
  bhca_device* device;
  bhca_pd* pd;
  bhca_mr *source, *target;
  bhca_cq* cq;
  bhca_qp *client, *server;
  must(bhca_open(argc > 1 ? argv[1] : NULL, NULL, &device, NULL));
  must(bhca_wait_active(device, 1, BHCA_SECONDS(5)));
  must(bhca_create_pd(device, &pd));
  must(bhca_register_memory(pd, outbox, sizeof outbox, 0, &source));
  must(bhca_register_memory(pd, inbox, sizeof inbox, BHCA_ACCESS_REMOTE_WRITE, &target));
  must(bhca_create_cq(device, NULL, &cq, NULL));

  bhca_qp_options options = BHCA_QP_OPTIONS_INIT;
  options.cq = cq;
  must(bhca_create_qp(pd, &options, &client, NULL));
  options.allow = BHCA_ACCESS_REMOTE_WRITE;
  must(bhca_create_qp(pd, &options, &server, NULL));
  connect_to(client, server);
  connect_to(server, client);

  const bhca_write write = {.from = bhca_mr_slice(source, 0, sizeof outbox), .to = bhca_mr_remote(target, 0)};
  bhca_completion done;
  must(bhca_check_posted(bhca_post_write(client, &write)));
  must(bhca_wait_completion(cq, BHCA_SECONDS(5), &done));
  must(bhca_check_completion(&done));
  puts(memcmp(inbox, outbox, sizeof inbox) == 0 ? "written" : "mismatch");

  must(bhca_destroy_qp(server));
  must(bhca_destroy_qp(client));
  must(bhca_destroy_cq(cq));
  must(bhca_deregister_memory(target));
  must(bhca_deregister_memory(source));
  must(bhca_destroy_pd(pd));
  must(bhca_close(device));
  return 0;
}
