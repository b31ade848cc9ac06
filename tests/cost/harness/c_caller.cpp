#include "tests/cost/harness/c_caller.hpp"

#include <barehca/barehca.h>

#include "tests/cost/harness/far_side.hpp"
#include "tests/cost/harness/requests.hpp"

namespace barehca::cost {
namespace {

void must(int error) {
  if (error != 0) throw std::runtime_error{bhca_last_error()};
}

/// The C API's card, and a native one at its cable's far end.
struct Cards {
  std::shared_ptr<Device> far;
  bhca_device* near;
  u32 ring_depth;
};

/// Its objects last as long as the process.
class Loop : public FarSide {
 protected:
  Loop(const Cards& cards, const Row& row);

  bhca_mr* region_ = nullptr;
  bhca_cq* cq_ = nullptr;
  bhca_srq* srq_ = nullptr;
  bhca_qp* qp_ = nullptr;
  bhca_destination destination_{};

 private:
  void connect();
};

Loop::Loop(const Cards& cards, const Row& row) : FarSide{cards.far, row} {
  bhca_pd* pd = nullptr;
  must(bhca_create_pd(cards.near, &pd));
  must(bhca_register_memory(pd, memory_.data(), memory_.size(), BHCA_ACCESS_LOCAL_WRITE, &region_));
  const bhca_cq_options cq_options{.size = sizeof cq_options, .depth = cq_entries - 1};
  must(bhca_create_cq(cards.near, &cq_options, &cq_, nullptr));
  const bhca_srq_options srq_options{.size = sizeof srq_options, .depth = cards.ring_depth, .scatter = 1};
  if (row.work == Work::shared_receive) must(bhca_create_srq(pd, &srq_options, &srq_, nullptr));
  bhca_qp_options options = BHCA_QP_OPTIONS_INIT;
  options.transport = row.work == Work::datagram ? BHCA_UD : BHCA_RC;
  options.cq = cq_;
  options.srq = srq_;
  options.sizes = {cards.ring_depth, cards.ring_depth, row.gather(), 1, row.inline_bytes()};
  must(bhca_create_qp(pd, &options, &qp_, nullptr));
  if (row.work != Work::datagram) {
    connect();
    return;
  }
  const Endpoint far = far_qp_.endpoint();
  bhca_ah_options path = BHCA_AH_OPTIONS_INIT;
  path.address.lid = value_of(far.lid);
  bhca_ah* address = nullptr;
  must(bhca_create_ah(pd, &path, &address));
  destination_ = bhca_ah_to(address, value_of(far.qpn), far.qkey);
}

void Loop::connect() {
  bhca_endpoint endpoint{.size = sizeof endpoint};
  must(bhca_parse_endpoint(far_qp_.endpoint().serialize().c_str(), &endpoint));
  must(bhca_connect(qp_, &endpoint, nullptr));
  std::array<char, BHCA_ENDPOINT_TEXT_SIZE> text{};
  must(bhca_query_endpoint(qp_, &endpoint));
  must(bhca_serialize_endpoint(&endpoint, text.data(), text.size()));
  far_qp_.connect(Endpoint::parse(text.data()));
}

/// For each Work, in its order.
constexpr std::tuple calls{std::pair{&bhca_post_write, &bhca_post_writes},
                           std::pair{&bhca_post_write, &bhca_post_writes},
                           std::pair{&bhca_post_send, &bhca_post_sends},
                           std::pair{&bhca_post_datagram, &bhca_post_datagrams},
                           std::pair{&bhca_post_receive, &bhca_post_receives},
                           std::pair{&bhca_post_srq_receive, &bhca_post_srq_receives},
                           std::pair{&bhca_post_read, &bhca_post_reads},
                           std::pair{&bhca_post_fetch_add, &bhca_post_fetch_adds},
                           std::pair{&bhca_post_compare_swap, &bhca_post_compare_swaps},
                           std::pair{&bhca_post_request, &bhca_post_requests}};

template <class Queue, class CKind>
const CKind* as_taken_by(bhca_posted (* /*call*/)(Queue*, const CKind*), const void* request) {
  return static_cast<const CKind*>(request);
}

template <const Row& row>
class CCaller : public Loop {
 public:
  explicit CCaller(const Cards& cards)
      : Loop{cards, row},
        requests_{std::bit_cast<Slice>(bhca_mr_slice(region_, 0, 0)), far_region_.remote(),
                  std::bit_cast<Destination>(destination_)} {}

  void fill(u32 index, const Transfer& transfer) { requests_.fill(index, transfer); }

  template <u32 count>
  bool post(u32 first) {
    constexpr auto call = std::get<value_of(row.work)>(calls);
    const auto* const request = as_taken_by(call.first, &requests_[first]);
    if constexpr (count == 1) return call.first(queue(), request).why == 0;
    return call.second(queue(), request, count).why == 0;
  }

  std::size_t poll(u32 slot, u32 count) { return bhca_poll(cq_, &completions_[slot], count); }

  [[nodiscard]] Outcome outcome(u32 slot) const {
    return {completions_[slot].id, completions_[slot].bytes, completions_[slot].status == 0};
  }

 private:
  auto* queue() {
    if constexpr (row.work == Work::shared_receive) {
      return srq_;
    } else {
      return qp_;
    }
  }

  Requests<row> requests_;
  alignas(64) std::array<bhca_completion, row.requests()> completions_{};
};

}  // namespace

Cases make_c_cases(const std::string& model, u32 ring_depth) {
  const std::string cable = "c-" + model;
  Cards cards{open_stepped(model, true, cable), nullptr, ring_depth};
  bhca_device_options options = BHCA_DEVICE_OPTIONS_INIT;
  options.progress = BHCA_PROGRESS_MANUAL;
  must(bhca_open(stepped_model(model, cable).c_str(), &options, &cards.near, nullptr));
  must(bhca_wait_active(cards.near, 1, BHCA_SECONDS(30)));
  cards.far->port(1).wait_active(std::chrono::seconds{30});
  return make_cases<CCaller>(cards);
}

}  // namespace barehca::cost
