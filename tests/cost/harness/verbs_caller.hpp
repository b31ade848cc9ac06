// The calls of a libibverbs program, which are the same for the peer and for the drop-in.
#pragma once

#include <infiniband/verbs.h>

#include "tests/cost/harness/case.hpp"

namespace barehca::cost {

inline constexpr u32 qkey = 0x11111111;

struct VerbsObjects {
  ibv_cq* cq_ = nullptr;
  ibv_qp* qp_ = nullptr;
  ibv_ah* address_ = nullptr;
  u64 source_address_ = 0, target_address_ = 0;
  u32 local_key_ = 0, remote_key_ = 0, remote_qpn_ = 0;
};

inline ibv_qp_init_attr qp_creation(const Row& row, ibv_cq* cq) {
  return {.send_cq = cq,
          .recv_cq = cq,
          .cap = {queue_depth, queue_depth, 1, 1, row.is_inline() ? inline_length : 0},
          .qp_type = row.work == Work::datagram ? IBV_QPT_UD : IBV_QPT_RC};
}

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
    pieces_[index].addr = this->source_address_ + transfer.from;
    pieces_[index].length = transfer.length;
    sends_[index].wr.rdma.remote_addr = this->target_address_ + transfer.to;
  }

  template <u32 count>
  bool post(u32 first) {
    if constexpr (row.work == Work::receive) {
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
    pieces_[index] = {row.work == Work::receive ? this->target_address_ + transfer.to
                                                : this->source_address_ + transfer.from,
                      transfer.length, this->local_key_};
    receives_[index] = {transfer.id, ends_list ? nullptr : &receives_[index + 1], &pieces_[index], 1};
    ibv_send_wr& send = sends_[index];
    send = {transfer.id, ends_list ? nullptr : &sends_[index + 1],         &pieces_[index],
            1,           row.is_write() ? IBV_WR_RDMA_WRITE : IBV_WR_SEND, IBV_SEND_SIGNALED};
    if (row.is_inline()) send.send_flags |= IBV_SEND_INLINE;
    if (row.work == Work::datagram) {
      send.wr.ud = {this->address_, this->remote_qpn_, qkey};
    } else {
      send.wr.rdma = {this->target_address_ + transfer.to, this->remote_key_};
    }
  }

  alignas(64) std::array<ibv_send_wr, row.requests()> sends_{};
  std::array<ibv_recv_wr, row.requests()> receives_{};
  std::array<ibv_sge, row.requests()> pieces_{};

 protected:
  std::array<ibv_wc, row.requests()> completions_{};
};

}  // namespace barehca::cost
