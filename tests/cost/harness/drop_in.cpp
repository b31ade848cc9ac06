#include "tests/cost/harness/drop_in.hpp"

#include <dlfcn.h>

#include <barehca/barehca.hpp>

#include "tests/cost/harness/verbs_caller.hpp"

// The peer needs the real libibverbs in this same process, so the drop-in's functions are looked up by hand.
#define DROP_IN(function) reinterpret_cast<decltype(&(function))>(find_in_drop_in(#function))

namespace barehca::cost {
namespace {

/// On the model's virtual clock: far longer than a full queue of small messages takes.
constexpr std::chrono::milliseconds execution_time{5};

template <class Object>
Object* made(Object* object) {
  require(object != nullptr, "the drop-in to be installed, and to create its objects");
  return object;
}

void* find_in_drop_in(const char* name) {
  static void* const library = made(dlopen("libbarehca-ibverbs.so", RTLD_NOW | RTLD_LOCAL));
  return made(dlsym(library, name));
}

/// libibverbs has no way to step a model, so a native device at the cable's far end steps them both.
struct Cards {
  std::shared_ptr<Device> far;
  ibv_context* context;
};

/// The measured queue pair, looped back to a far one that plays the peer.
class Loop : protected VerbsObjects {
 public:
  Loop(const Cards& cards, const Row& row);

  void execute(u32 first, u32 count);
  void verify();

 private:
  ibv_qp* make_qp(ibv_pd* pd, ibv_cq* cq) const;
  void connect(ibv_qp* qp, const ibv_qp* peer, const ibv_ah_attr& path) const;
  void post_far(const Transfer& transfer);
  [[nodiscard]] u32 header_bytes() const { return row_.work == Work::datagram ? grh_bytes : 0; }

  Row row_;
  std::shared_ptr<Device> far_card_;
  std::vector<u8> memory_ = std::vector<u8>(source_bytes + target_bytes);
  ibv_cq* far_cq_;
  ibv_qp* far_qp_;
};

Loop::Loop(const Cards& cards, const Row& row) : row_{row}, far_card_{cards.far} {
  constexpr u32 prime = 251;
  for (u32 at = 0; at < source_bytes; ++at) memory_[at] = static_cast<u8>(1 + at % prime);
  source_address_ = reinterpret_cast<u64>(memory_.data());
  target_address_ = source_address_ + source_bytes;
  ibv_pd* const pd = made(DROP_IN(ibv_alloc_pd)(cards.context));
  const ibv_mr* const region = made(DROP_IN(ibv_reg_mr)(pd, memory_.data(), memory_.size(),
                                                        IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE));
  local_key_ = region->lkey;
  remote_key_ = region->rkey;
  cq_ = made(DROP_IN(ibv_create_cq)(cards.context, cq_entries - 1, nullptr, nullptr, 0));
  far_cq_ = made(DROP_IN(ibv_create_cq)(cards.context, cq_entries - 1, nullptr, nullptr, 0));
  qp_ = make_qp(pd, cq_);
  far_qp_ = make_qp(pd, far_cq_);
  remote_qpn_ = far_qp_->qp_num;

  ibv_port_attr port{};
  require(ibv_query_port(cards.context, 1, &port) == 0, "the drop-in to describe its port");
  ibv_ah_attr path{.dlid = port.lid, .port_num = 1};
  address_ = made(DROP_IN(ibv_create_ah)(pd, &path));
  connect(qp_, far_qp_, path);
  connect(far_qp_, qp_, path);
}

ibv_qp* Loop::make_qp(ibv_pd* pd, ibv_cq* cq) const {
  ibv_qp_init_attr creation = qp_creation(row_, cq);
  return made(DROP_IN(ibv_create_qp)(pd, &creation));
}

void Loop::connect(ibv_qp* qp, const ibv_qp* peer, const ibv_ah_attr& path) const {
  ibv_qp_attr change{.path_mtu = IBV_MTU_1024,
                     .qkey = qkey,
                     .dest_qp_num = peer->qp_num,
                     .qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
                     .ah_attr = path,
                     .port_num = 1};
  const auto step = [&](ibv_qp_state state, int for_ud, int for_rc) {
    change.qp_state = state;
    const int mask = IBV_QP_STATE | (qp->qp_type == IBV_QPT_UD ? for_ud : for_rc);
    require(DROP_IN(ibv_modify_qp)(qp, &change, mask) == 0, "the drop-in to change the QP's state");
  };
  constexpr int port = IBV_QP_PORT | IBV_QP_PKEY_INDEX;
  step(IBV_QPS_INIT, port | IBV_QP_QKEY, port | IBV_QP_ACCESS_FLAGS);
  step(IBV_QPS_RTR, 0,
       IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
           IBV_QP_MIN_RNR_TIMER);
  step(IBV_QPS_RTS, IBV_QP_SQ_PSN,
       IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC);
}

void Loop::post_far(const Transfer& transfer) {
  if (row_.work == Work::receive) {
    ibv_sge from{source_address_ + transfer.from, transfer.length, local_key_};
    ibv_send_wr send{transfer.id, nullptr, &from, 1, IBV_WR_SEND, IBV_SEND_SIGNALED};
    ibv_send_wr* refused = nullptr;
    require(ibv_post_send(far_qp_, &send, &refused) == 0, "the far queue pair to take a send");
  } else {
    ibv_sge into{target_address_ + transfer.to, header_bytes() + transfer.length, local_key_};
    ibv_recv_wr receive{transfer.id, nullptr, &into, 1};
    ibv_recv_wr* refused = nullptr;
    require(ibv_post_recv(far_qp_, &receive, &refused) == 0, "the far queue pair to take a receive");
  }
}

void Loop::execute(u32 first, u32 count) {
  const u32 far_requests = row_.is_write() ? 0 : count;
  for (u32 index = 0; index < far_requests; ++index) post_far(transfer_of(row_, first + index));
  far_card_->model()->advance(execution_time);
  for (u32 index = 0; index < far_requests; ++index) {
    ibv_wc completion{};
    require(ibv_poll_cq(far_cq_, 1, &completion) == 1 && completion.status == IBV_WC_SUCCESS,
            "every message to complete at the far queue pair");
  }
}

void Loop::verify() {
  require(far_card_->model()->broken_rules().empty(), "no broken rule");
  const std::span<u8> target = std::span{memory_}.subspan(source_bytes);
  for (u32 place = 0; place < row_.operations(); ++place) {
    const Transfer transfer = transfer_of(row_, place);
    require(std::memcmp(&memory_[transfer.from], &target[transfer.to + header_bytes()], transfer.length) == 0,
            "the target to hold what was sent");
  }
  std::ranges::fill(target, 0);
}

template <const Row& row>
class DropIn : public VerbsCaller<row, Loop> {
 public:
  explicit DropIn(const Cards& cards) : VerbsCaller<row, Loop>{cards} {}
};

}  // namespace

Cases make_drop_in_cases(const std::string& model) {
  const std::string name = "model:" + model + ",stepped,doorbell=memory,cable=drop-in-" + model;
  Cards cards{std::make_shared<Device>(Device::open(name, {.progress = Progress::manual}))};
  setenv("BAREHCA_DEVICE", name.c_str(), 1);
  ibv_device** const devices = made(DROP_IN(ibv_get_device_list)(nullptr));
  cards.context = made(DROP_IN(ibv_open_device)(made(devices[0])));
  DROP_IN(ibv_free_device_list)(devices);
  return make_cases<DropIn>(cards);
}

}  // namespace barehca::cost
