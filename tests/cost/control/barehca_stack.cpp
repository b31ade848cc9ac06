#include <barehca/device.hpp>

#include "tests/cost/control/stack.hpp"

namespace barehca::cost {
namespace {

class BarehcaStack final : public Stack {
 public:
  explicit BarehcaStack(std::string card) : card_{std::move(card)} {}

  // With no thread, nothing is counted that depends on how long a step takes.
  void open() override {
    device_ = Device::open(card_, {.progress = Progress::manual});
    pd_ = device_.create_pd();
    cq_ = device_.create_cq({.depth = cq_depth});
  }

  void wait_active() override { device_.port(1).wait_active(std::chrono::minutes{5}); }

  void add_connected_qp() override {
    const QpSizes sizes{.send_depth = queue_depth,
                        .receive_depth = queue_depth,
                        .gather = 1,
                        .scatter = 1,
                        .inline_bytes = 0};
    QueuePair& pair = pairs_.emplace_back(pd_.create_rc({.cq = cq_, .sizes = sizes}));
    pair.connect(pair.endpoint());
  }

  void register_memory(std::span<std::byte> memory) override {
    regions_.push_back(pd_.register_memory(memory));
  }

 private:
  std::string card_;
  Device device_;
  ProtectionDomain pd_;
  CompletionQueue cq_;
  std::vector<QueuePair> pairs_;
  std::vector<MemoryRegion> regions_;
};

}  // namespace

std::unique_ptr<Stack> make_barehca_stack(const std::string& card) {
  return std::make_unique<BarehcaStack>(card);
}

}  // namespace barehca::cost
