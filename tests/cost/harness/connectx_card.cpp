// A ConnectX-3 with 64-byte CQEs and no BlueFlame page, as libmlx4 sees it.
#include <rdma/mlx4-abi.h>

#include "tests/cost/harness/fake_card.hpp"

namespace barehca::cost {
namespace {

namespace cqe {
constexpr u32 spacing = 64, size = 32;  // it is the second half of its entry
constexpr u32 qpn = 0, byte_count = 20, wqe_counter = 24, kind = 31;
constexpr u8 received_send_opcode = 0x01;
constexpr u8 send_flag = 0x40, odd_lap = 0x80;
}  // namespace cqe

class ConnectXCard final : public FakeCard {
 public:
  [[nodiscard]] Identity identity() const override { return {"mlx4_0", 0x1003, MLX4_IB_UVERBS_ABI_VERSION}; }

  void get_context(ib_uverbs_get_context_resp& reply) override {
    tail_of<mlx4_ib_alloc_ucontext_resp>(reply) = {
        .dev_caps = MLX4_USER_DEV_CAP_LARGE_CQE, .qp_tab_size = 1U << 16, .cqe_size = cqe::spacing};
  }

  void create_cq(const ib_uverbs_create_cq& command) override {
    require(command.cqe + 1 == cq_entries, "libmlx4's CQ to have the size that was asked for");
    cq_ = {reinterpret_cast<u8*>(tail_of<mlx4_ib_create_cq>(command).buf_addr), cq_entries * cqe::spacing};
    std::fill(cq_.begin(), cq_.end(), cqe::odd_lap);  // the first lap is even
  }

  /// An SRQ's WQEs come round in order, as long as they complete in order.
  void create_srq(const ib_uverbs_create_srq& command) override {
    counter_mask_ = std::bit_ceil(command.max_wr + 1) - 1;
  }

  /// A CQE names a WQE by its counter, so the rings' shapes do not matter.
  void create_qp(const ib_uverbs_create_qp& /*command*/, const ib_uverbs_create_qp_resp& /*reply*/) override {
  }

  void complete(const Transfer& transfer) override {
    u8* const entry = &cq_[completed_ % cq_entries * cqe::spacing + cqe::spacing - cqe::size];
    std::fill_n(entry, cqe::size, 0);
    store_be<u32>(entry + cqe::qpn, qpn);
    store_be<u32>(entry + cqe::byte_count, transfer.length);
    store_be<u16>(entry + cqe::wqe_counter, static_cast<u16>(completed_ & counter_mask_));
    entry[cqe::kind] = transfer.verb == Verb::receive
                           ? cqe::received_send_opcode
                           : cqe::send_flag | send_opcodes.at(value_of(transfer.verb));
    if ((completed_++ & cq_entries) != 0) entry[cqe::kind] |= cqe::odd_lap;
  }

 private:
  Bytes cq_;
  u32 completed_ = 0;
  u32 counter_mask_ = ~0U;
};

}  // namespace

std::unique_ptr<FakeCard> make_connectx_card() { return std::make_unique<ConnectXCard>(); }

}  // namespace barehca::cost
