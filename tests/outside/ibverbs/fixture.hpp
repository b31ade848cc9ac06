// A context with the usual objects. The tests are linked with the drop-in alone.
#pragma once

#include <gtest/gtest.h>

#include <array>

#include "tests/outside/verbs_support.hpp"

namespace outside {

inline constexpr std::uint32_t depth = 256;

inline ibv_context* open_device() {
  ibv_device** const list = ibv_get_device_list(nullptr);
  ibv_context* const context = list[0] != nullptr ? ibv_open_device(list[0]) : nullptr;
  ibv_free_device_list(list);
  if (context == nullptr) throw std::runtime_error{"no device"};
  return context;
}

/// Closing the context destroys whatever a test leaves in it.
class DropIn : public testing::Test {
 protected:
  ~DropIn() override { EXPECT_EQ(ibv_close_device(context), 0); }

  ibv_qp* create_rc(ibv_cq* receive_cq, ibv_srq* srq = nullptr) {
    ibv_qp_init_attr creation{nullptr, cq, receive_cq, srq, {depth, depth, 2, 2}, IBV_QPT_RC, 1};
    return ibv_create_qp(pd, &creation);
  }

  /// RC, and connected to itself.
  ibv_qp* make_qp(ibv_cq* receive_cq, ibv_srq* srq = nullptr) {
    ibv_qp* const qp = create_rc(receive_cq, srq);
    connect(qp, qp);
    return qp;
  }

  void connect(ibv_qp* qp, const ibv_qp* peer) {
    ibv_port_attr port{};
    EXPECT_EQ(ibv_query_port(context, 1, &port), 0);
    ibv_qp_attr change{.path_mtu = IBV_MTU_1024,
                       .dest_qp_num = peer->qp_num,
                       .qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
                       .ah_attr = {.dlid = port.lid, .port_num = 1},
                       .min_rnr_timer = 1,
                       .port_num = 1,
                       .rnr_retry = 7};
    const auto step = [&](ibv_qp_state state, int mask) {
      change.qp_state = state;
      EXPECT_EQ(ibv_modify_qp(qp, &change, IBV_QP_STATE | mask), 0);
    };
    step(IBV_QPS_INIT, IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_ACCESS_FLAGS);
    step(IBV_QPS_RTR, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                          IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
    step(IBV_QPS_RTS,
         IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC);
  }

  ibv_sge word(std::size_t index) { return {reinterpret_cast<std::uintptr_t>(&words[index]), 4, mr->lkey}; }

  static int post_empty(ibv_qp* qp, ibv_wr_opcode opcode, std::uint64_t id = 0) {
    ibv_send_wr request{.wr_id = id, .opcode = opcode};
    ibv_send_wr* refused = nullptr;
    return ibv_post_send(qp, &request, &refused);
  }

  /// Acknowledged already.
  ibv_async_event next_async_event() {
    ibv_async_event event{};
    if (!becomes_readable(context->async_fd) || ibv_get_async_event(context, &event) != 0)
      throw std::runtime_error{"no event"};
    ibv_ack_async_event(&event);
    return event;
  }

  std::array<std::uint32_t, 4 * std::size_t{depth}> words{};
  ibv_context* context = open_device();
  ibv_pd* pd = ibv_alloc_pd(context);
  ibv_mr* mr = ibv_reg_mr(pd, words.data(), sizeof words, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
  ibv_comp_channel* channel = ibv_create_comp_channel(context);
  ibv_cq* cq = ibv_create_cq(context, 4 * depth, this, channel, 0);
};

}  // namespace outside
