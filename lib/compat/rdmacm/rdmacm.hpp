// librdmacm's headers, arranged so that defining one of their functions exports it.
#pragma once

#include "lib/compat/ibverbs/boundary.hpp"
#include "lib/compat/ibverbs/verbs.hpp"

#pragma GCC visibility push(default)
#include <infiniband/ib.h>
#include <rdma/rdma_cma.h>
#include <rdma/rsocket.h>

// Their header has inline functions that need the macros which verbs.hpp takes away.
extern "C" int rdma_create_srq(rdma_cm_id* id, ibv_pd* pd, ibv_srq_init_attr* attr);
extern "C" int rdma_create_srq_ex(rdma_cm_id* id, ibv_srq_init_attr_ex* attr);
extern "C" void rdma_destroy_srq(rdma_cm_id* id);
#pragma GCC visibility pop

namespace barehca::rdmacm {

using ibverbs::error_of;
using ibverbs::minus_one_if;
using ibverbs::pointer_from;
using ibverbs::refuse;
using ibverbs::require;
using ibverbs::warn;

/// For libibverbs' calls that return an errno value.
inline void check(int error) { require(error == 0, error); }

/// For the calls that return a pointer, and set errno.
template <class Made>
Made* checked(Made* made) {
  if (made == nullptr) refuse(errno);
  return made;
}

}  // namespace barehca::rdmacm
