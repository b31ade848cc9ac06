#include "tests/cost/harness/native.hpp"

#include <barehca/barehca.hpp>

namespace barehca::cost {
namespace {

/// On the model's virtual clock: far longer than a full queue of small messages takes.
constexpr std::chrono::milliseconds execution_time{5};

struct Setting {
  Device& device;
  u32 ring_depth;
};

/// The measured queue pair, looped back to a far one that plays the peer.
class Loop {
 public:
  Loop(Device& device, u32 ring_depth, const Row& row);

  void execute(u32 first, u32 count);
  void verify();

 protected:
  [[nodiscard]] Slice source_of(const Transfer& transfer) const {
    return source_region_.slice(transfer.from, transfer.length);
  }
  [[nodiscard]] Slice target_of(const Transfer& transfer) const {
    return target_region_.slice(transfer.to, header_bytes_ + transfer.length);
  }

  Row row_;
  u32 header_bytes_;
  std::vector<u8> source_ = std::vector<u8>(source_bytes);
  std::vector<u8> target_ = std::vector<u8>(target_bytes);
  std::shared_ptr<Model> model_;
  ProtectionDomain pd_;
  MemoryRegion source_region_, target_region_;
  AddressHandle address_;
  Destination destination_;
  CompletionQueue cq_, far_cq_;
  QueuePair qp_, far_qp_;

 private:
  void renew_data();
  void post_far(u32 first, u32 count);
  void check_far_completions(u32 first, u32 count);

  u32 generation_ = 0;
};

Loop::Loop(Device& device, u32 ring_depth, const Row& row)
    : row_{row},
      header_bytes_{row.work == Work::datagram ? grh_bytes : 0},
      model_{device.model()},
      pd_{device.create_pd()},
      source_region_{pd_.register_memory(source_, Access::none)},
      target_region_{pd_.register_memory(target_, Access::remote_write)},
      cq_{device.create_cq({.depth = cq_entries - 1})},
      far_cq_{device.create_cq({.depth = cq_entries - 1})} {
  renew_data();
  const QpSizes sizes{ring_depth, ring_depth, 1, 1, row.is_inline() ? inline_length : 0};
  if (row.work == Work::datagram) {
    qp_ = pd_.create_ud({.cq = cq_, .sizes = sizes});
    far_qp_ = pd_.create_ud({.cq = far_cq_, .sizes = sizes});
    const Endpoint far = far_qp_.endpoint();
    address_ = pd_.create_address({.lid = far.lid});
    destination_ = address_.to(far.qpn, far.qkey);
  } else {
    qp_ = pd_.create_rc({.cq = cq_, .sizes = sizes});
    far_qp_ = pd_.create_rc({.cq = far_cq_, .allow = Access::remote_write, .sizes = sizes});
    qp_.connect(far_qp_.endpoint());
    far_qp_.connect(qp_.endpoint());
  }
}

void Loop::renew_data() {
  constexpr u32 prime = 251;  // no byte is zero, and no offset in use repeats another's run
  ++generation_;
  for (u32 at = 0; at < source_.size(); ++at)
    source_[at] = static_cast<u8>(1 + (at + at / prime + generation_) % prime);
  std::fill(target_.begin(), target_.end(), 0);
}

/// As one burst: of the doorbells that go to plain memory, only the last survives.
void Loop::post_far(u32 first, u32 count) {
  std::vector<Send> sends;
  std::vector<Receive> receives;
  for (u32 place = first; place < first + count; ++place) {
    const Transfer transfer = transfer_of(row_, place);
    sends.push_back({transfer.id, source_of(transfer)});
    receives.push_back({transfer.id, target_of(transfer)});
  }
  check(row_.work == Work::receive ? far_qp_.post(sends) : far_qp_.post(receives));
}

void Loop::execute(u32 first, u32 count) {
  if (!row_.is_write()) post_far(first, count);
  model_->advance(execution_time);
  if (!row_.is_write()) check_far_completions(first, count);
}

void Loop::check_far_completions(u32 first, u32 count) {
  for (u32 place = first; place < first + count; ++place) {
    Completion completion{};
    require(far_cq_.poll({&completion, 1}) == 1, "every message to complete at the far queue pair");
    check(completion);
    require(row_.work == Work::receive || completion.bytes == header_bytes_ + transfer_of(row_, place).length,
            "every message to arrive with its length");
  }
}

void Loop::verify() {
  if (const auto broken = model_->broken_rules(); !broken.empty())
    unmet(("no broken rule, but: " + broken[0]).c_str());
  std::vector<u8> expected(target_.size());
  for (u32 place = 0; place < row_.operations(); ++place) {
    const Transfer transfer = transfer_of(row_, place);
    std::copy_n(&target_[transfer.to], header_bytes_, &expected[transfer.to]);  // undefined without a GRH
    std::copy_n(&source_[transfer.from], transfer.length, &expected[transfer.to + header_bytes_]);
  }
  require(target_ == expected, "the target to hold exactly what was sent");
  renew_data();
}

template <const Row& row>
class Native : public Loop {
 public:
  explicit Native(Setting& setting) : Loop{setting.device, setting.ring_depth, row} {
    for (u32 index = 0; index < row.requests(); ++index) requests_[index] = make(transfer_of(row, index));
  }

  void fill(u32 index, const Transfer& transfer) {
    Write& write = requests_[index];
    write.id = transfer.id;
    write.from.address = source_address_ + transfer.from;
    write.from.length = transfer.length;
    write.to.address = target_address_ + transfer.to;
  }

  template <u32 count>
  bool post(u32 first) {
    if constexpr (count == 1) return static_cast<bool>(qp_.post(requests_[first]));
    return static_cast<bool>(qp_.post(std::span{&requests_[first], count}));
  }

  std::size_t poll(u32 slot, u32 count) { return cq_.poll({&completions_[slot], count}); }

  [[nodiscard]] Outcome outcome(u32 slot) const {
    return {completions_[slot].id, completions_[slot].bytes, completions_[slot].ok()};
  }

 private:
  [[nodiscard]] auto make(const Transfer& transfer) const {
    const Flags flags = row.is_inline() ? Flags::inline_data : Flags::none;
    if constexpr (row.is_write()) {
      return Write{transfer.id, source_of(transfer), target_region_.remote(transfer.to), flags};
    } else if constexpr (row.work == Work::inline_send) {
      return Send{transfer.id, source_of(transfer), flags};
    } else if constexpr (row.work == Work::datagram) {
      return Datagram{transfer.id, source_of(transfer), destination_};
    } else {
      return Receive{transfer.id, target_of(transfer)};
    }
  }

  using Kind = std::conditional_t<
      row.is_write(), Write,
      std::conditional_t<row.work == Work::inline_send, Send,
                         std::conditional_t<row.work == Work::datagram, Datagram, Receive>>>;

  u64 source_address_ = source_region_.slice().address;
  u64 target_address_ = target_region_.remote().address;
  alignas(64) std::array<Kind, row.requests()> requests_;
  alignas(64) std::array<Completion, row.requests()> completions_{};
};

}  // namespace

Cases make_native_cases(const std::string& model, u32 ring_depth, bool vector_code) {
  Device device = Device::open("model:" + model + ",stepped,doorbell=memory",
                               {.progress = Progress::manual, .vector_code = vector_code});
  device.port(1).wait_active(std::chrono::seconds{30});
  Setting setting{device, ring_depth};
  return make_cases<Native>(setting);
}

}  // namespace barehca::cost
