// Calls that no card here supports. The real library's would take our objects for its own, and crash.
#include <cerrno>

#include "lib/compat/ibverbs/verbs.hpp"

namespace {

int unsupported() { return errno = EOPNOTSUPP; }

decltype(nullptr) nothing() {
  unsupported();
  return nullptr;
}

}  // namespace

ibv_context* ibv_import_device(int) { return nothing(); }
ibv_pd* ibv_import_pd(ibv_context*, uint32_t) { return nothing(); }
ibv_mr* ibv_import_mr(ibv_pd*, uint32_t) { return nothing(); }
ibv_dm* ibv_import_dm(ibv_context*, uint32_t) { return nothing(); }
void ibv_unimport_pd(ibv_pd*) { unsupported(); }
void ibv_unimport_mr(ibv_mr*) { unsupported(); }
void ibv_unimport_dm(ibv_dm*) { unsupported(); }

ibv_mr* ibv_reg_dmabuf_mr(ibv_pd*, uint64_t, size_t, uint64_t, int, int) { return nothing(); }

int ibv_rereg_mr(ibv_mr*, int, ibv_pd*, void*, size_t, int) {
  unsupported();
  return IBV_REREG_MR_ERR_INPUT;  // which leaves the region valid
}

ibv_qp_ex* ibv_qp_to_qp_ex(ibv_qp*) { return nothing(); }
int ibv_query_ece(ibv_qp*, ibv_ece*) { return unsupported(); }
int ibv_set_ece(ibv_qp*, ibv_ece*) { return unsupported(); }

int ibv_resolve_eth_l2_from_gid(ibv_context*, ibv_ah_attr*, uint8_t[ETHERNET_LL_SIZE], uint16_t*) {
  return -unsupported();
}
