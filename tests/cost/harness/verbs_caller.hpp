// The calls of a libibverbs program, which are the same for the peer and for the drop-in.
#pragma once

#include <infiniband/verbs.h>

#include "tests/cost/harness/case.hpp"

namespace barehca::cost {

inline constexpr u32 qkey = 0x11111111;

struct VerbsObjects {
  ibv_cq* cq_ = nullptr;
  ibv_qp* qp_ = nullptr;
  ibv_srq* srq_ = nullptr;
  ibv_ah* address_ = nullptr;
  u64 local_address_ = 0, remote_address_ = 0;  ///< Of the start of the memory.
  u32 local_key_ = 0, remote_key_ = 0, remote_qpn_ = 0;
};

inline ibv_qp_init_attr qp_creation(const Row& row, ibv_cq* cq, ibv_srq* srq) {
  return {.send_cq = cq,
          .recv_cq = cq,
          .srq = srq,
          .cap = {queue_depth, srq != nullptr ? 0 : queue_depth, row.gather(), 1, row.inline_bytes()},
          .qp_type = row.work == Work::datagram ? IBV_QPT_UD : IBV_QPT_RC};
}

inline ibv_srq_init_attr srq_creation() { return {.attr = {.max_wr = queue_depth, .max_sge = 1}}; }

/// `Context` makes the VerbsObjects, and plays the card.
template <const Row& row, class Context>
class VerbsCaller : public Context {
 public:
  template <class... Arguments>
  explicit VerbsCaller(const Arguments&... arguments) : Context{arguments..., row} {
    for (u32 index = 0; index < row.requests(); ++index) build(index, transfer_of(row, index));
  }

  void fill(u32 index, const Transfer& transfer) {
    sends_[index].wr_id = transfer.id;
    pieces_[index][0].addr = this->local_address_ + transfer.from;
    pieces_[index][0].length = transfer.length;
    sends_[index].wr.rdma.remote_addr = this->remote_address_ + transfer.to;
  }

  template <u32 count>
  bool post(u32 first) {
    if constexpr (row.work == Work::shared_receive) {
      ibv_recv_wr* refused;
      return ibv_post_srq_recv(this->srq_, &receives_[first], &refused) == 0;
    } else if constexpr (row.work == Work::receive) {
      ibv_recv_wr* refused;
      return ibv_post_recv(this->qp_, &receives_[first], &refused) == 0;
    } else {
      ibv_send_wr* refused;
      return ibv_post_send(this->qp_, &sends_[first], &refused) == 0;
    }
  }

  u32 poll(u32 slot, u32 count) {
    return static_cast<u32>(ibv_poll_cq(this->cq_, static_cast<int>(count), &completions_[slot]));
  }

  [[nodiscard]] Outcome outcome(u32 slot) const {
    return {completions_[slot].wr_id, completions_[slot].byte_len,
            completions_[slot].status == IBV_WC_SUCCESS};
  }

 private:
  void build(u32 index, const Transfer& transfer) {
    const bool ends_list = (index + 1) % row.burst == 0;
    for (u32 part = 0; part < row.gather(); ++part) {
      const auto [offset, length] = piece_of(row, transfer, part);
      pieces_[index][part] = {this->local_address_ + transfer.near() + offset, length, this->local_key_};
    }
    receives_[index] = {transfer.id, ends_list ? nullptr : &receives_[index + 1], pieces_[index].data(), 1};
    if (row.receives()) return;

    constexpr std::array opcodes{IBV_WR_RDMA_WRITE, IBV_WR_SEND, IBV_WR_RDMA_READ,
                                 IBV_WR_ATOMIC_FETCH_AND_ADD, IBV_WR_ATOMIC_CMP_AND_SWP};
    ibv_send_wr& send = sends_[index];
    send = {transfer.id,  ends_list ? nullptr : &sends_[index + 1], pieces_[index].data(),
            row.gather(), opcodes.at(value_of(transfer.verb)),      IBV_SEND_SIGNALED};
    if (row.inline_bytes() > 0) send.send_flags |= IBV_SEND_INLINE;
    const u64 far = this->remote_address_ + transfer.far();
    if (row.work == Work::datagram) {
      send.wr.ud = {this->address_, this->remote_qpn_, qkey};
    } else if (row.work == Work::fetch_add || row.work == Work::compare_swap) {
      send.wr.atomic = {.remote_addr = far, .rkey = this->remote_key_};
    } else {
      send.wr.rdma = {far, this->remote_key_};
    }
  }

  alignas(64) std::array<ibv_send_wr, row.requests()> sends_{};
  std::array<ibv_recv_wr, row.requests()> receives_{};
  std::array<std::array<ibv_sge, row.gather()>, row.requests()> pieces_{};

 protected:
  std::array<ibv_wc, row.requests()> completions_{};
};

}  // namespace barehca::cost
