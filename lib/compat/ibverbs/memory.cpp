// Protection domains and memory regions.
#include "lib/compat/ibverbs/access.hpp"
#include "lib/compat/ibverbs/card.hpp"

using namespace barehca;
using namespace barehca::ibverbs;

ibv_pd* ibv_alloc_pd(ibv_context* context) {
  Card& card = ours(context).card;
  return card.create<Pd>(ours(context), [&](Pd& made) { made.native = card.device().create_pd(); });
}

int ibv_dealloc_pd(ibv_pd* pd) { return ours(pd).card.destroy(ours(pd)); }

ibv_mr* ibv_reg_mr_iova2(ibv_pd* pd, void* addr, size_t length, uint64_t iova, unsigned access) {
  Pd& domain = ours(pd);
  return domain.card.create<Mr>(domain.owner, [&](Mr& made) {
    require((access & IBV_ACCESS_ON_DEMAND) == 0, EOPNOTSUPP);
    const bool peer_writes = (access & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC)) != 0;
    require(!peer_writes || (access & IBV_ACCESS_LOCAL_WRITE) != 0);
    const bool zero_based = (access & IBV_ACCESS_ZERO_BASED) != 0;
    const Access rights = native_access(access & ~unsigned{IBV_ACCESS_ZERO_BASED});
    made.native = domain.native.register_memory(addr, length, rights, zero_based ? 0 : iova);
    made.pd = pd;
    made.addr = addr;
    made.length = length;
    made.lkey = value_of(made.native.slice(0, 0).key);
    made.rkey = value_of(made.native.remote().key);
    made.parents = {&domain};
  });
}

ibv_mr* ibv_reg_mr_iova(ibv_pd* pd, void* addr, size_t length, uint64_t iova, int access) {
  return ibv_reg_mr_iova2(pd, addr, length, iova, static_cast<unsigned>(access));
}

ibv_mr* ibv_reg_mr(ibv_pd* pd, void* addr, size_t length, int access) {
  return ibv_reg_mr_iova(pd, addr, length, reinterpret_cast<std::uintptr_t>(addr), access);
}

int ibv_dereg_mr(ibv_mr* mr) { return ours(mr).card.destroy(ours(mr)); }
