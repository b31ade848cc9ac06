#include "tests/cost/harness/far_side.hpp"

namespace barehca::cost {
namespace {

constexpr Access everything =
    Access::local_write | Access::remote_write | Access::remote_read | Access::remote_atomic;

}  // namespace

std::string stepped_model(const std::string& profile, const std::string& cable) {
  return "model:" + profile + ",stepped,doorbell=memory" + (cable.empty() ? "" : ",cable=" + cable);
}

std::shared_ptr<Device> open_stepped(const std::string& profile, bool vector_code, const std::string& cable) {
  auto device = std::make_shared<Device>(Device::open(
      stepped_model(profile, cable), {.progress = Progress::manual, .vector_code = vector_code}));
  if (cable.empty()) device->port(1).wait_active(std::chrono::seconds{30});
  return device;
}

void run_card(const Device& device) {
  constexpr std::chrono::milliseconds on_the_virtual_clock{20};
  device.model()->advance(on_the_virtual_clock);
}

FarSide::FarSide(std::shared_ptr<Device> device, const Row& row)
    : row_{row},
      far_device_{std::move(device)},
      far_pd_{far_device_->create_pd()},
      far_region_{far_pd_.register_memory(memory_, everything)},
      far_cq_{far_device_->create_cq({.depth = cq_entries - 1})} {
  const QpSizes sizes{2 * queue_depth, 2 * queue_depth};
  far_qp_ = row.work == Work::datagram
                ? far_pd_.create_ud({.cq = far_cq_, .sizes = sizes})
                : far_pd_.create_rc({.cq = far_cq_, .allow = everything, .sizes = sizes});
  renew_data();
}

void FarSide::renew_data() {
  constexpr u32 prime = 251;  // no byte is zero, and no offset in use repeats another's run
  ++generation_;
  std::ranges::fill(memory_, 0);
  for (u32 at = 0; at < source_bytes; ++at)
    memory_[at] = static_cast<u8>(1 + (at + at / prime + generation_) % prime);
}

// One burst of each: of the doorbells that go to plain memory, only the last survives.
void FarSide::execute(u32 first, u32 count) {
  std::vector<Send> sends;
  std::vector<Receive> receives;
  for (u32 place = first; place < first + count; ++place) {
    const Transfer transfer = transfer_of(row_, place);
    if (transfer.verb == Verb::receive)
      sends.push_back({transfer.length, far_region_.slice(transfer.far(), transfer.length)});
    if (const u32 bytes = header_bytes() + transfer.length; transfer.verb == Verb::send)
      receives.push_back({bytes, far_region_.slice(transfer.far(), bytes)});
  }
  check(far_qp_.post(sends));
  check(far_qp_.post(receives));
  run_card(*far_device_);
  for (std::size_t left = sends.size() + receives.size(); left > 0; --left) {
    Completion completion{};
    require(far_cq_.poll({&completion, 1}) == 1, "every message to complete at the far queue pair");
    require(check(completion).operation == Operation::send || completion.bytes == completion.id,
            "every message to arrive with its length");
  }
}

void FarSide::verify() {
  if (const auto broken = far_device_->model()->broken_rules(); !broken.empty())
    unmet(("no broken rule, but: " + broken[0]).c_str());
  std::vector<u8> expected(memory_.begin(), memory_.begin() + source_bytes);
  expected.resize(memory_bytes);
  for (u32 place = 0; place < row_.operations(); ++place) {
    const Transfer transfer = transfer_of(row_, place);
    std::copy_n(&memory_[transfer.to], header_bytes(), &expected[transfer.to]);  // undefined without a GRH
    std::copy_n(&memory_[transfer.from], transfer.length, &expected[transfer.to + header_bytes()]);
  }
  require(memory_ == expected, "the target to hold exactly what was sent");
  renew_data();
}

}  // namespace barehca::cost
