#include <algorithm>
#include <bit>

#include "tests/lab/pair/linux_side.hpp"

namespace barehca::lab {
namespace {

constexpr std::uint32_t first_psn = 0xfffff0;  // so that sequence numbers wrap within a test
constexpr std::uint8_t reads_in_flight = 4;
constexpr std::uint8_t most_retries = 7;
constexpr std::uint8_t rnr_timer_10_ms = 20;
constexpr std::uint32_t mtu_unit = 128;  // ibv_mtu is the exponent of the bytes over this

ibv_qp_type type_of(Transport transport) {
  if (transport == Transport::rc) return IBV_QPT_RC;
  return transport == Transport::uc ? IBV_QPT_UC : IBV_QPT_UD;
}

ibv_sge entry_of(const Slice& slice) { return {slice.address, slice.length, value_of(slice.key)}; }

ibv_ah_attr path_of(const Address& address) {
  ibv_ah_attr path{.dlid = value_of(address.lid), .sl = address.service_level, .port_num = LinuxQueue::port};
  if (address.global) {
    path.is_global = 1;
    path.grh = {.dgid = std::bit_cast<ibv_gid>(address.global->destination),
                .hop_limit = address.global->hop_limit};
  }
  return path;
}

ibv_wr_opcode opcode_of(Operation operation, Flags flags) {
  const bool immediate = has(flags, Flags::with_immediate);
  switch (operation) {
    case Operation::write:
      return immediate ? IBV_WR_RDMA_WRITE_WITH_IMM : IBV_WR_RDMA_WRITE;
    case Operation::read:
      return IBV_WR_RDMA_READ;
    case Operation::compare_swap:
      return IBV_WR_ATOMIC_CMP_AND_SWP;
    case Operation::fetch_add:
      return IBV_WR_ATOMIC_FETCH_AND_ADD;
    default:
      return immediate ? IBV_WR_SEND_WITH_IMM : IBV_WR_SEND;
  }
}

ibv_send_wr work_of(const Request& request, std::span<ibv_sge> entries) {
  ibv_send_wr work{.wr_id = request.id,
                   .sg_list = entries.data(),
                   .num_sge = static_cast<int>(entries.size()),
                   .opcode = opcode_of(request.operation, request.flags),
                   .send_flags = IBV_SEND_SIGNALED};
  if (has(request.flags, Flags::inline_data)) work.send_flags |= IBV_SEND_INLINE;
  work.imm_data = htobe32(request.immediate);

  const auto [address, key] = request.remote;
  if (request.operation == Operation::compare_swap) {
    work.wr.atomic = {address, request.compare, request.operand, value_of(key)};
  } else if (request.operation == Operation::fetch_add) {
    work.wr.atomic = {address, request.operand, 0, value_of(key)};
  } else {
    work.wr.rdma = {address, value_of(key)};
  }
  return work;
}

}  // namespace

LinuxQueue::LinuxQueue(const LinuxSide& side, const QueueOptions& options) : transport_{options.transport} {
  const QpSizes& sizes = options.sizes;
  ibv_qp_init_attr request{
      .send_cq = side.cq(),
      .recv_cq = side.cq(),
      .srq = options.shared_receives ? side.srq() : nullptr,
      .cap = {sizes.send_depth, sizes.receive_depth, sizes.gather, sizes.scatter, sizes.inline_bytes},
      .qp_type = type_of(transport_)};
  qp_ = own(ibv_create_qp(side.pd(), &request), ibv_destroy_qp, "ibv_create_qp");
  const ibv_qp_cap& cap = request.cap;
  granted_ = {cap.max_send_wr, cap.max_recv_wr, cap.max_send_sge, cap.max_recv_sge, cap.max_inline_data};
  start();
}

void LinuxQueue::start() {
  const bool datagrams = transport_ == Transport::ud;
  modify({.qp_state = IBV_QPS_INIT,
          .qkey = datagram_qkey,
          .qp_access_flags = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC,
          .port_num = port},
         IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | (datagrams ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS));
  if (!datagrams) return;
  modify({.qp_state = IBV_QPS_RTR}, IBV_QP_STATE);
  modify({.qp_state = IBV_QPS_RTS, .sq_psn = first_psn}, IBV_QP_STATE | IBV_QP_SQ_PSN);
}

Endpoint LinuxQueue::endpoint() const {
  ibv_port_attr attributes{};
  must_succeed(ibv_query_port(qp_->context, port, &attributes), "ibv_query_port");
  ibv_gid gid{};
  must_succeed(ibv_query_gid(qp_->context, port, 0, &gid), "ibv_query_gid");
  return {.transport = transport_,
          .lid = Lid{attributes.lid},
          .gid = std::bit_cast<Gid>(gid),
          .qpn = Qpn{qp_->qp_num},
          .psn = first_psn,
          .mtu = mtu_unit << attributes.active_mtu,
          .qkey = datagram_qkey,
          .initiator_depth = reads_in_flight,
          .responder_depth = reads_in_flight};
}

void LinuxQueue::connect(const Endpoint& peer) {
  const bool reliable = transport_ == Transport::rc;
  const std::uint32_t mtu = std::min(peer.mtu, endpoint().mtu);
  modify({.qp_state = IBV_QPS_RTR,
          .path_mtu = static_cast<ibv_mtu>(std::countr_zero(mtu / mtu_unit)),
          .rq_psn = peer.psn,
          .dest_qp_num = value_of(peer.qpn),
          .ah_attr = path_of({.lid = peer.lid}),
          .max_dest_rd_atomic = reads_in_flight,
          .min_rnr_timer = rnr_timer_10_ms},
         IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
             (reliable ? IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER : 0));
  modify({.qp_state = IBV_QPS_RTS,
          .sq_psn = first_psn,
          .max_rd_atomic =
              static_cast<std::uint8_t>(std::min<std::uint32_t>(reads_in_flight, peer.responder_depth)),
          .timeout = ack_timeout,
          .retry_cnt = most_retries,
          .rnr_retry = most_retries},
         IBV_QP_STATE | IBV_QP_SQ_PSN |
             (reliable ? IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY : 0));
}

void LinuxQueue::post(const Request& request) {
  std::vector<ibv_sge> entries(request.local_count);
  std::transform(request.local, request.local + request.local_count, entries.begin(), entry_of);
  post_send(work_of(request, entries));
}

void LinuxQueue::post(const Send& datagram, const DatagramTarget& target) {
  ibv_ah_attr path = path_of(target.address);
  addresses_.push_back(own(ibv_create_ah(qp_->pd, &path), ibv_destroy_ah, "ibv_create_ah"));
  ibv_sge entry = entry_of(datagram.from);
  ibv_send_wr work =
      work_of({.id = datagram.id, .flags = datagram.flags, .immediate = datagram.immediate}, {&entry, 1});
  work.wr.ud = {addresses_.back().get(), value_of(target.qpn), datagram_qkey};
  post_send(work);
}

void LinuxQueue::post_send(ibv_send_wr request) {
  ibv_send_wr* refused = nullptr;
  must_succeed(ibv_post_send(qp_.get(), &request, &refused), "ibv_post_send");
}

void LinuxQueue::post(const Receive& receive) {
  ibv_sge entry = entry_of(receive.into);
  ibv_recv_wr work{.wr_id = receive.id, .sg_list = &entry, .num_sge = 1};
  ibv_recv_wr* refused = nullptr;
  must_succeed(qp_->srq != nullptr ? ibv_post_srq_recv(qp_->srq, &work, &refused)
                                   : ibv_post_recv(qp_.get(), &work, &refused),
               "ibv_post_recv");
}

void LinuxQueue::attach(const Gid& group, Lid lid) {
  const auto gid = std::bit_cast<ibv_gid>(group);
  must_succeed(ibv_attach_mcast(qp_.get(), &gid, value_of(lid)), "ibv_attach_mcast");
}

void LinuxQueue::detach(const Gid& group, Lid lid) {
  const auto gid = std::bit_cast<ibv_gid>(group);
  must_succeed(ibv_detach_mcast(qp_.get(), &gid, value_of(lid)), "ibv_detach_mcast");
}

void LinuxQueue::modify(ibv_qp_attr attributes, int mask) {
  must_succeed(ibv_modify_qp(qp_.get(), &attributes, mask), "ibv_modify_qp");
}

ibv_qp_attr LinuxQueue::query() const {
  ibv_qp_attr attributes{};
  ibv_qp_init_attr creation{};
  constexpr int wanted = IBV_QP_STATE | IBV_QP_AV | IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE;
  must_succeed(ibv_query_qp(qp_.get(), &attributes, wanted, &creation), "ibv_query_qp");
  return attributes;
}

}  // namespace barehca::lab
