#include "tests/cost/harness/native.hpp"

#include "tests/cost/harness/far_side.hpp"
#include "tests/cost/harness/requests.hpp"

namespace barehca::cost {
namespace {

struct Setting {
  std::shared_ptr<Device> device;
  u32 ring_depth;
};

/// The measured queue pair, looped back to a far one on the same card.
class Loop : public FarSide {
 protected:
  Loop(const Setting& setting, const Row& row);

  ProtectionDomain pd_;
  MemoryRegion region_;
  AddressHandle address_;
  Destination destination_;
  CompletionQueue cq_;
  SharedReceiveQueue srq_;
  QueuePair qp_;
};

Loop::Loop(const Setting& setting, const Row& row)
    : FarSide{setting.device, row},
      pd_{setting.device->create_pd()},
      region_{pd_.register_memory(memory_)},
      cq_{setting.device->create_cq({.depth = cq_entries - 1})} {
  if (row.work == Work::shared_receive) srq_ = pd_.create_srq({.depth = setting.ring_depth});
  const QpOptions options{
      .cq = cq_,
      .srq = srq_ ? &srq_ : nullptr,
      .sizes = {setting.ring_depth, setting.ring_depth, row.gather(), 1, row.inline_bytes()}};
  const Endpoint far = far_qp_.endpoint();
  if (row.work == Work::datagram) {
    qp_ = pd_.create_ud(options);
    address_ = pd_.create_address({.lid = far.lid});
    destination_ = address_.to(far.qpn, far.qkey);
  } else {
    qp_ = pd_.create_rc(options);
    qp_.connect(far);
    far_qp_.connect(qp_.endpoint());
  }
}

template <const Row& row>
class Native : public Loop {
 public:
  explicit Native(const Setting& setting)
      : Loop{setting, row}, requests_{region_.slice(), far_region_.remote(), destination_} {}

  void fill(u32 index, const Transfer& transfer) { requests_.fill(index, transfer); }

  template <u32 count>
  bool post(u32 first) {
    const auto to = [&](auto& queue) {
      if constexpr (count == 1) return static_cast<bool>(queue.post(requests_[first]));
      return static_cast<bool>(queue.post(std::span{&requests_[first], count}));
    };
    if constexpr (row.work == Work::shared_receive) {
      return to(srq_);
    } else {
      return to(qp_);
    }
  }

  std::size_t poll(u32 slot, u32 count) { return cq_.poll({&completions_[slot], count}); }

  [[nodiscard]] Outcome outcome(u32 slot) const {
    return {completions_[slot].id, completions_[slot].bytes, completions_[slot].ok()};
  }

 private:
  Requests<row> requests_;
  alignas(64) std::array<Completion, row.requests()> completions_{};
};

}  // namespace

Cases make_native_cases(const std::string& model, u32 ring_depth, bool vector_code) {
  const Setting setting{open_stepped(model, vector_code), ring_depth};
  return make_cases<Native>(setting);
}

}  // namespace barehca::cost
