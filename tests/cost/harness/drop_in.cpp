#include "tests/cost/harness/drop_in.hpp"

#include <dlfcn.h>

#include "tests/cost/harness/far_side.hpp"
#include "tests/cost/harness/verbs_caller.hpp"

// The peer needs the real libibverbs in this same process, so the drop-in's functions are looked up by hand.
#define DROP_IN(function) reinterpret_cast<decltype(&(function))>(find_in_drop_in(#function))

namespace barehca::cost {
namespace {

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

class Loop : public FarSide, protected VerbsObjects {
 public:
  Loop(const Cards& cards, const Row& row);

 private:
  void connect(const Endpoint& far, const ibv_ah_attr& path) const;
};

Loop::Loop(const Cards& cards, const Row& row) : FarSide{cards.far, row} {
  local_address_ = reinterpret_cast<u64>(memory_.data());
  remote_address_ = far_region_.remote().address;
  remote_key_ = value_of(far_region_.remote().key);
  ibv_pd* const pd = made(DROP_IN(ibv_alloc_pd)(cards.context));
  local_key_ = made(DROP_IN(ibv_reg_mr)(pd, memory_.data(), memory_.size(), IBV_ACCESS_LOCAL_WRITE))->lkey;
  cq_ = made(DROP_IN(ibv_create_cq)(cards.context, cq_entries - 1, nullptr, nullptr, 0));
  ibv_srq_init_attr shared = srq_creation();
  if (row.work == Work::shared_receive) srq_ = made(DROP_IN(ibv_create_srq)(pd, &shared));
  ibv_qp_init_attr creation = qp_creation(row, cq_, srq_);
  qp_ = made(DROP_IN(ibv_create_qp)(pd, &creation));

  const Endpoint far = far_qp_.endpoint();
  remote_qpn_ = value_of(far.qpn);
  ibv_ah_attr path{.dlid = value_of(far.lid), .port_num = 1};
  address_ = made(DROP_IN(ibv_create_ah)(pd, &path));
  connect(far, path);
  if (row.work == Work::datagram) return;

  ibv_port_attr port{};
  require(ibv_query_port(cards.context, 1, &port) == 0, "the drop-in to describe its port");
  Endpoint near = far;  // both ends start at the same PSN, and allow the same
  near.lid = Lid{port.lid};
  near.qpn = Qpn{qp_->qp_num};
  far_qp_.connect(near, {.max_mtu = 1024});
}

void Loop::connect(const Endpoint& far, const ibv_ah_attr& path) const {
  ibv_qp_attr change{.path_mtu = IBV_MTU_1024,
                     .qkey = qkey,
                     .rq_psn = far.psn,
                     .sq_psn = far.psn,
                     .dest_qp_num = remote_qpn_,
                     .ah_attr = path,
                     .max_rd_atomic = static_cast<u8>(far.responder_depth),
                     .port_num = 1};
  const auto step = [&](ibv_qp_state state, int for_ud, int for_rc) {
    change.qp_state = state;
    const int mask = IBV_QP_STATE | (qp_->qp_type == IBV_QPT_UD ? for_ud : for_rc);
    require(DROP_IN(ibv_modify_qp)(qp_, &change, mask) == 0, "the drop-in to change the QP's state");
  };
  constexpr int port = IBV_QP_PORT | IBV_QP_PKEY_INDEX;
  step(IBV_QPS_INIT, port | IBV_QP_QKEY, port | IBV_QP_ACCESS_FLAGS);
  step(IBV_QPS_RTR, 0,
       IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
           IBV_QP_MIN_RNR_TIMER);
  step(IBV_QPS_RTS, IBV_QP_SQ_PSN,
       IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC);
}

template <const Row& row>
class DropIn : public VerbsCaller<row, Loop> {
 public:
  explicit DropIn(const Cards& cards) : VerbsCaller<row, Loop>{cards} {}
};

}  // namespace

Cases make_drop_in_cases(const std::string& model) {
  const std::string cable = "drop-in-" + model;
  Cards cards{open_stepped(model, true, cable)};
  setenv("BAREHCA_DEVICE", stepped_model(model, cable).c_str(), 1);
  ibv_device** const devices = made(DROP_IN(ibv_get_device_list)(nullptr));
  cards.context = made(DROP_IN(ibv_open_device)(made(devices[0])));
  DROP_IN(ibv_free_device_list)(devices);
  cards.far->port(1).wait_active(std::chrono::seconds{30});
  return make_cases<DropIn>(cards);
}

}  // namespace barehca::cost
