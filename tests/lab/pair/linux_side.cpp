#include "tests/lab/pair/linux_side.hpp"

#include <poll.h>

#include <filesystem>
#include <thread>

#include "lib/base/fail.hpp"

namespace barehca::lab {
namespace {

constexpr int queue_depth = 255;
constexpr unsigned all_access =
    IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC;

Owned<ibv_context> open_context(const std::string& pci_address) {
  const std::unique_ptr<ibv_device*, void (*)(ibv_device**)> devices{ibv_get_device_list(nullptr),
                                                                     ibv_free_device_list};
  const auto folder = std::filesystem::path{"/sys/bus/pci/devices"} / pci_address / "infiniband";
  for (ibv_device** device = devices.get(); device != nullptr && *device != nullptr; ++device) {
    if (exists(folder / ibv_get_device_name(*device))) {
      return own(ibv_open_device(*device), ibv_close_device, "ibv_open_device");
    }
  }
  fail(std::errc::no_such_device, "libibverbs has no device at {}; give that card to the kernel",
       pci_address);
}

Owned<ibv_cq> create_cq(ibv_context* context, int depth) {
  return own(ibv_create_cq(context, depth, nullptr, nullptr, 0), ibv_destroy_cq, "ibv_create_cq");
}

/// Leaves what was granted in `sizes`.
Owned<ibv_srq> create_srq(ibv_pd* pd, SrqSizes& sizes) {
  ibv_srq_init_attr request{.attr = {.max_wr = sizes.depth, .max_sge = sizes.scatter}};
  auto srq = own(ibv_create_srq(pd, &request), ibv_destroy_srq, "ibv_create_srq");
  sizes = {request.attr.max_wr, request.attr.max_sge};
  return srq;
}

Owned<ibv_srq> create_srq(ibv_pd* pd) {
  SrqSizes sizes;
  return create_srq(pd, sizes);
}

Operation operation_of(ibv_wc_opcode opcode) {
  switch (opcode) {
    case IBV_WC_SEND:
      return Operation::send;
    case IBV_WC_RDMA_WRITE:
      return Operation::write;
    case IBV_WC_RDMA_READ:
      return Operation::read;
    case IBV_WC_COMP_SWAP:
      return Operation::compare_swap;
    case IBV_WC_FETCH_ADD:
      return Operation::fetch_add;
    case IBV_WC_RECV:
      return Operation::receive;
    case IBV_WC_RECV_RDMA_WITH_IMM:
      return Operation::write_arrived;
    default:
      fail(std::errc::protocol_error, "a completion has the opcode {}", static_cast<int>(opcode));
  }
}

Completion completion_of(const ibv_wc& done) {
  const auto flag = [&](unsigned theirs, CompletionFlags ours) {
    return (done.wc_flags & theirs) != 0 ? ours : CompletionFlags::none;
  };
  return {.id = done.wr_id,
          .status = Status::success,
          .operation = operation_of(done.opcode),
          .flags = flag(IBV_WC_WITH_IMM, CompletionFlags::with_immediate) |
                   flag(IBV_WC_GRH, CompletionFlags::with_grh),
          .qpn = Qpn{done.qp_num},
          .bytes = done.byte_len,
          .immediate = be32toh(done.imm_data),
          .source_qpn = Qpn{done.src_qp},
          .source_lid = Lid{done.slid},
          .service_level = done.sl};
}

/// Returns the first result of `attempt` that converts to true.
auto wait_for(std::string_view what, const auto& attempt) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  do {
    if (const auto result = attempt()) return result;
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  } while (std::chrono::steady_clock::now() < deadline);
  fail(std::errc::timed_out, "gave up waiting for {} on Linux", what);
}

}  // namespace

void must_succeed(int error, const char* call) {
  if (error != 0) throw std::system_error{error, std::generic_category(), call};
}

LinuxSide::LinuxSide(const std::string& pci_address)
    : memory_(side_memory_bytes),
      context_{open_context(pci_address)},
      pd_{own(ibv_alloc_pd(context_.get()), ibv_dealloc_pd, "ibv_alloc_pd")},
      region_{own(ibv_reg_mr(pd(), memory_.data(), memory_.size(), all_access), ibv_dereg_mr, "ibv_reg_mr")},
      cq_{create_cq(context_.get(), queue_depth)},
      srq_{create_srq(pd())} {}

Slice LinuxSide::slice(std::uint32_t offset, std::uint32_t length) const {
  return {remote(offset).address, length, Key{region_->lkey}};
}

Remote LinuxSide::remote(std::uint32_t offset) const {
  return {reinterpret_cast<std::uintptr_t>(&memory_[offset]), Key{region_->rkey}};
}

std::unique_ptr<Queue> LinuxSide::create_queue(const QueueOptions& options) {
  return std::make_unique<LinuxQueue>(*this, options);
}

std::optional<Completion> LinuxSide::poll() {
  ibv_wc done{};
  const int count = ibv_poll_cq(cq(), 1, &done);
  if (count < 0) fail(std::errc::io_error, "ibv_poll_cq failed");
  if (count == 0) return std::nullopt;
  if (done.status != IBV_WC_SUCCESS) {
    fail(std::errc::io_error, "request {} failed on Linux: {}", done.wr_id, ibv_wc_status_str(done.status));
  }
  return completion_of(done);
}

Completion LinuxSide::wait() {
  return *wait_for("a completion", [&] { return poll(); });
}

void LinuxSide::wait_active() {
  wait_for("an active port", [&] {
    ibv_port_attr attributes{};
    must_succeed(ibv_query_port(context_.get(), LinuxQueue::port, &attributes), "ibv_query_port");
    return attributes.state == IBV_PORT_ACTIVE;
  });
}

ibv_event_type LinuxSide::wait_for_qp_event() {
  pollfd readable{context_->async_fd, POLLIN};
  while (::poll(&readable, 1, std::chrono::milliseconds{patience}.count()) > 0) {
    ibv_async_event event{};
    must_succeed(ibv_get_async_event(context_.get(), &event) == 0 ? 0 : errno, "ibv_get_async_event");
    ibv_ack_async_event(&event);
    const ibv_event_type type = event.event_type;
    if (type >= IBV_EVENT_QP_FATAL && type <= IBV_EVENT_PATH_MIG_ERR && type != IBV_EVENT_COMM_EST)
      return type;
  }
  fail(std::errc::timed_out, "no event arrived on Linux");
}

std::uint32_t LinuxSide::grant_cq(std::uint32_t depth) {
  return static_cast<std::uint32_t>(create_cq(context_.get(), static_cast<int>(depth))->cqe);
}

SrqSizes LinuxSide::grant_srq(const SrqSizes& sizes) {
  SrqSizes granted = sizes;
  create_srq(pd(), granted);
  return granted;
}

}  // namespace barehca::lab
