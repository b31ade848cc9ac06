// A Side on barehca's public API.
#include <barehca/barehca.hpp>
#include <vector>

#include "tests/lab/pair/side.hpp"

namespace barehca::lab {
namespace {

constexpr Access all_access = Access::remote_write | Access::remote_read | Access::remote_atomic;

class BarehcaQueue final : public Queue {
 public:
  BarehcaQueue(ProtectionDomain& pd, const CompletionQueue& cq, SharedReceiveQueue* srq,
               const QueueOptions& options)
      : pd_{pd}, srq_{srq} {
    QpOptions wanted{.cq = cq, .srq = srq, .qkey = datagram_qkey, .sizes = options.sizes};
    switch (options.transport) {
      case Transport::rc:
        wanted.allow = all_access;
        qp_ = pd.create_rc(wanted);
        break;
      case Transport::uc:
        wanted.allow = Access::remote_write;
        qp_ = pd.create_uc(wanted);
        break;
      case Transport::ud:
        qp_ = pd.create_ud(wanted);
        break;
    }
  }

  [[nodiscard]] QpSizes granted() const override { return qp_.sizes(); }
  [[nodiscard]] Endpoint endpoint() const override { return qp_.endpoint(); }
  void connect(const Endpoint& peer) override { qp_.connect(peer); }
  void post(const Request& request) override { check(qp_.post(request)); }

  void post(const Send& datagram, const DatagramTarget& target) override {
    addresses_.push_back(pd_.create_address(target.address));
    check(qp_.post(Datagram{.id = datagram.id,
                            .from = datagram.from,
                            .to = addresses_.back().to(target.qpn, datagram_qkey),
                            .flags = datagram.flags,
                            .immediate = datagram.immediate}));
  }

  void post(const Receive& receive) override {
    check(srq_ != nullptr ? srq_->post(receive) : qp_.post(receive));
  }
  void attach(const Gid& group, Lid /*lid*/) override { qp_.attach(group); }
  void detach(const Gid& group, Lid /*lid*/) override { qp_.detach(group); }

 private:
  ProtectionDomain& pd_;
  SharedReceiveQueue* srq_;
  std::vector<AddressHandle> addresses_;
  QueuePair qp_;
};

class BarehcaSide final : public Side {
 public:
  explicit BarehcaSide(const std::string& pci_address)
      : device_{Device::open(pci_address, {.subnet_manager = false})} {
    device_.port(1).wait_active(patience);
  }

  std::span<std::uint8_t> memory() override { return memory_; }
  [[nodiscard]] Slice slice(std::uint32_t offset, std::uint32_t length) const override {
    return region_.slice(offset, length);
  }
  [[nodiscard]] Remote remote(std::uint32_t offset) const override { return region_.remote(offset); }

  std::unique_ptr<Queue> create_queue(const QueueOptions& options) override {
    return std::make_unique<BarehcaQueue>(pd_, cq_, options.shared_receives ? &srq_ : nullptr, options);
  }

  Completion wait() override { return check(cq_.wait(patience)); }
  std::uint32_t grant_cq(std::uint32_t depth) override { return device_.create_cq({depth}).depth(); }
  SrqSizes grant_srq(const SrqSizes& sizes) override { return pd_.create_srq(sizes).sizes(); }

 private:
  std::vector<std::uint8_t> memory_ = std::vector<std::uint8_t>(side_memory_bytes);
  Device device_;
  ProtectionDomain pd_ = device_.create_pd();
  MemoryRegion region_ = pd_.register_memory(memory_, all_access);
  CompletionQueue cq_ = device_.create_cq();
  SharedReceiveQueue srq_ = pd_.create_srq();
};

}  // namespace

std::unique_ptr<Side> open_with_barehca(const std::string& pci_address) {
  return std::make_unique<BarehcaSide>(pci_address);
}

}  // namespace barehca::lab
