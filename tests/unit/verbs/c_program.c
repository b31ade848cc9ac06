/* The first program, in C: it proves that the headers are C, and that the library links from C. */
#include <barehca/barehca.h>

int c_program_write(const char* name, const char* text, char* inbox, uint32_t bytes);

static int connect_to(bhca_qp* qp, const bhca_qp* peer) {
  bhca_endpoint endpoint = {.size = sizeof endpoint};
  const int error = bhca_query_endpoint(peer, &endpoint);
  return error ? error : bhca_connect(qp, &endpoint, NULL);
}

static int write_and_wait(bhca_qp* qp, bhca_cq* cq, bhca_slice from, bhca_remote to) {
  const bhca_write request = {.id = 1, .from = from, .to = to, .flags = BHCA_INLINE_DATA};
  bhca_completion completion;
  int error = bhca_check_posted(bhca_post_write(qp, &request));
  if (!error) error = bhca_wait_completion(cq, BHCA_SECONDS(60), &completion);
  return error ? error : bhca_check_completion(&completion);
}

int c_program_write(const char* name, const char* text, char* inbox, uint32_t bytes) {
  bhca_device* device = NULL;
  bhca_pd* pd = NULL;
  bhca_mr* target = NULL;
  bhca_qp* client = NULL;
  bhca_qp* server = NULL;
  bhca_qp_options options = BHCA_QP_OPTIONS_INIT;
  options.allow = BHCA_ACCESS_REMOTE_WRITE;
  options.sizes.inline_bytes = bytes;

  int error = bhca_open(name, NULL, &device, NULL);
  if (!error) error = bhca_wait_active(device, 1, BHCA_SECONDS(60));
  if (!error) error = bhca_create_pd(device, &pd);
  if (!error) error = bhca_register_memory(pd, inbox, bytes, BHCA_ACCESS_REMOTE_WRITE, &target);
  if (!error) error = bhca_create_cq(device, NULL, &options.cq, NULL);
  if (!error) error = bhca_create_qp(pd, &options, &client, NULL);
  if (!error) error = bhca_create_qp(pd, &options, &server, NULL);
  if (!error) error = connect_to(client, server);
  if (!error) error = connect_to(server, client);
  if (!error)
    error = write_and_wait(client, options.cq, bhca_inline_bytes(text, bytes), bhca_mr_remote(target, 0));

  bhca_destroy_qp(server);
  bhca_destroy_qp(client);
  bhca_destroy_cq(options.cq);
  bhca_deregister_memory(target);
  bhca_destroy_pd(pd);
  const int closing = bhca_close(device);
  return error ? error : closing;
}
