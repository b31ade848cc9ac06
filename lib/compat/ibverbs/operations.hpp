// The calls that libibverbs' header makes through a context's tables, and not by name.
#pragma once

#include "lib/compat/ibverbs/verbs.hpp"

namespace barehca::ibverbs {

int post_send(ibv_qp* qp, ibv_send_wr* list, ibv_send_wr** refused) noexcept;
int post_recv(ibv_qp* qp, ibv_recv_wr* list, ibv_recv_wr** refused) noexcept;
int post_srq_recv(ibv_srq* srq, ibv_recv_wr* list, ibv_recv_wr** refused) noexcept;
int poll_cq(ibv_cq* cq, int most, ibv_wc* into) noexcept;
int req_notify_cq(ibv_cq* cq, int solicited_only) noexcept;

ibv_qp* create_qp_ex(ibv_context* context, ibv_qp_init_attr_ex* wanted) noexcept;
int query_port(ibv_context* context, uint8_t port, ibv_port_attr* into, size_t size) noexcept;

/// Fills a structure of the size that the program was compiled with, which may be older or newer.
template <class Struct>
void copy_sized(void* into, size_t size, const Struct& from) {
  memset(into, 0, size);
  memcpy(into, &from, size < sizeof from ? size : sizeof from);
}

}  // namespace barehca::ibverbs
