// An InfiniHost, as libmthca sees it.
#include <rdma/mthca-abi.h>

#include "tests/cost/harness/fake_card.hpp"

namespace barehca::cost {
namespace {

namespace cqe {
constexpr u32 size = 32;
constexpr u32 qpn = 0, byte_count = 20, wqe_offset = 24, opcode = 28, is_send = 29;
constexpr u8 received_send_opcode = 0x04, send_flag = 0x80;
}  // namespace cqe

constexpr u32 segment_bytes = 16;
constexpr u32 least_stride = 64;

// The provider picks its code by these.
constexpr u16 arbel_id = 0x6282, tavor_id = 0x5a44;

class InfiniHostCard final : public FakeCard {
 public:
  explicit InfiniHostCard(u16 pci_id) : pci_id_{pci_id} {}

  [[nodiscard]] Identity identity() const override { return {"mthca0", pci_id_, MTHCA_UVERBS_ABI_VERSION}; }

  void get_context(ib_uverbs_get_context_resp& reply) override {
    tail_of<mthca_alloc_ucontext_resp>(reply) = {.qp_tab_size = 1U << 16, .uarc_size = 1U << 18};
  }

  // The commands name a ring only by the key that the provider registered it under.
  void create_cq(const ib_uverbs_create_cq& command) override {
    cq_ = regions.at(tail_of<mthca_create_cq>(command).lkey);
    require(cq_.size() == cq_entries * cqe::size, "libmthca's CQ to have the size that was asked for");
  }

  // An SRQ's WQEs come round in order, as long as they complete in order.
  void create_srq(const ib_uverbs_create_srq& command) override {
    receive_stride_ = least_stride;
    depth_ = static_cast<u32>(regions.at(tail_of<mthca_create_srq>(command).lkey).size() / least_stride);
  }

  // Nor do they carry strides. The receive queue comes first, and the send queue fills the rest.
  void create_qp(const ib_uverbs_create_qp& command, const ib_uverbs_create_qp_resp& reply) override {
    if (command.is_srq != 0) return;
    const Bytes rings = regions.at(tail_of<mthca_create_qp>(command).lkey);
    receive_stride_ = std::max(least_stride, std::bit_ceil(segment_bytes * (1 + command.max_recv_sge)));
    send_offset_ = reply.max_recv_wr * receive_stride_;
    send_stride_ = static_cast<u32>(rings.size() - send_offset_) / reply.max_send_wr;
    require(std::has_single_bit(send_stride_), "libmthca's send stride to be a power of two");
  }

  void complete(const Transfer& transfer) override {
    const u32 slot = completed_ % depth_;
    u8* const entry = &cq_[completed_++ % cq_entries * cqe::size];
    std::fill_n(entry, cqe::size, 0);  // which also hands it to software
    store_be<u32>(entry + cqe::qpn, qpn);
    store_be<u32>(entry + cqe::byte_count, transfer.length);
    if (transfer.verb == Verb::receive) {
      store_be<u32>(entry + cqe::wqe_offset, slot * receive_stride_);
      entry[cqe::opcode] = cqe::received_send_opcode;
    } else {
      store_be<u32>(entry + cqe::wqe_offset, send_offset_ + slot * send_stride_);
      entry[cqe::opcode] = send_opcodes.at(value_of(transfer.verb));
      entry[cqe::is_send] = cqe::send_flag;
    }
  }

 private:
  u16 pci_id_;
  Bytes cq_;
  u32 depth_ = queue_depth;
  u32 receive_stride_ = 0;
  u32 send_offset_ = 0;
  u32 send_stride_ = 0;
  u32 completed_ = 0;
};

}  // namespace

std::unique_ptr<FakeCard> make_arbel_card() { return std::make_unique<InfiniHostCard>(arbel_id); }
std::unique_ptr<FakeCard> make_tavor_card() { return std::make_unique<InfiniHostCard>(tavor_id); }

}  // namespace barehca::cost
