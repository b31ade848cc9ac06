#include "tests/cost/harness/c_caller.hpp"

#include <barehca/barehca.h>

namespace barehca::cost {
namespace {

constexpr std::int64_t execution_nanoseconds = 5'000'000;

void must(int error) {
  if (error != 0) throw std::runtime_error{bhca_last_error()};
}

void connect_to(bhca_qp* qp, const bhca_qp* other) {
  bhca_endpoint peer{.size = sizeof peer};
  must(bhca_query_endpoint(other, &peer));
  must(bhca_connect(qp, &peer, nullptr));
}

/// Its objects last as long as the process.
template <const Row& row>
class CCaller {
 public:
  explicit CCaller(bhca_device* device) {
    bhca_pd* pd = nullptr;
    must(bhca_hold_model(device, &model_));
    must(bhca_create_pd(device, &pd));
    make_queues(device, pd);
    make_requests(pd);
  }

  template <u32 count>
  bool post(u32 first) {
    static_assert(count == 1);
    return bhca_post_write(qp_, &requests_[first]).why == 0;
  }

  std::size_t poll(u32 slot, u32 count) { return bhca_poll(cq_, &completions_[slot], count); }

  [[nodiscard]] Outcome outcome(u32 slot) const {
    return {completions_[slot].id, completions_[slot].bytes, completions_[slot].status == 0};
  }

  void execute(u32 /*first*/, u32 /*count*/) { must(bhca_model_advance(model_, execution_nanoseconds)); }

  /// The rings are written by the code that the C++ rows prove.
  static void verify() {}

 private:
  void make_queues(bhca_device* device, bhca_pd* pd) {
    const bhca_cq_options cq_options{.size = sizeof cq_options, .depth = cq_entries - 1};
    must(bhca_create_cq(device, &cq_options, &cq_, nullptr));
    bhca_qp_options options = BHCA_QP_OPTIONS_INIT;
    options.cq = cq_;
    options.sizes.send_depth = queue_depth;
    options.allow = BHCA_ACCESS_REMOTE_WRITE;
    bhca_qp* far_qp = nullptr;
    must(bhca_create_qp(pd, &options, &qp_, nullptr));
    must(bhca_create_qp(pd, &options, &far_qp, nullptr));
    connect_to(qp_, far_qp);
    connect_to(far_qp, qp_);
  }

  void make_requests(bhca_pd* pd) {
    bhca_mr* region = nullptr;
    must(bhca_register_memory(pd, memory_.data(), memory_.size(), BHCA_ACCESS_REMOTE_WRITE, &region));
    for (u32 index = 0; index < row.requests(); ++index) {
      const Transfer transfer = transfer_of(row, index);
      requests_[index] = {transfer.id, bhca_mr_slice(region, transfer.from, transfer.length),
                          bhca_mr_remote(region, source_bytes + transfer.to)};
    }
  }

  std::vector<u8> memory_ = std::vector<u8>(source_bytes + target_bytes);
  bhca_model* model_ = nullptr;
  bhca_cq* cq_ = nullptr;
  bhca_qp* qp_ = nullptr;
  std::array<bhca_write, row.requests()> requests_{};
  std::array<bhca_completion, row.requests()> completions_{};
};

constexpr bool is_single_call(const Row& row) {
  return row.work == Work::write && row.burst == 1 && (row.part == Part::post || row.part == Part::poll);
}

}  // namespace

Cases make_c_cases(const std::string& model) {
  bhca_device_options options = BHCA_DEVICE_OPTIONS_INIT;
  options.progress = BHCA_PROGRESS_MANUAL;
  bhca_device* device = nullptr;
  must(bhca_open(("model:" + model + ",stepped,doorbell=memory").c_str(), &options, &device, nullptr));
  must(bhca_wait_active(device, 1, BHCA_SECONDS(30)));
  return make_cases<CCaller, is_single_call>(device);
}

}  // namespace barehca::cost
