#include <infiniband/verbs.h>

#include <filesystem>
#include <fstream>
#include <system_error>

#include "tests/cost/control/stack.hpp"

namespace barehca::cost {
namespace {

namespace fs = std::filesystem;

void require_success(bool done, const char* call) {
  if (!done) throw std::system_error{errno, std::generic_category(), call};
}

template <class T>
T* made(T* object, const char* call) {
  require_success(object != nullptr, call);
  return object;
}

/// It frees nothing: the kernel does, when the process ends.
class LinuxStack final : public Stack {
 public:
  explicit LinuxStack(std::string card)
      : card_{std::move(card)}, driver_{fs::canonical(fs::path{"/sys/bus/pci/devices"} / card_ / "driver")} {
    tell_driver("unbind");
  }

  void open() override {
    tell_driver("bind");
    context_ = made(ibv_open_device(find_device()), "ibv_open_device");
    pd_ = made(ibv_alloc_pd(context_), "ibv_alloc_pd");
    cq_ = made(ibv_create_cq(context_, cq_depth, nullptr, nullptr, 0), "ibv_create_cq");
  }

  // The other card's manager has made both ports active.
  void wait_active() override {
    require_success(ibv_query_port(context_, 1, &port_) == 0 && port_.state == IBV_PORT_ACTIVE,
                    "ibv_query_port");
  }

  void add_connected_qp() override {
    ibv_qp_init_attr wanted{
        .send_cq = cq_,
        .recv_cq = cq_,
        .cap = {.max_send_wr = queue_depth, .max_recv_wr = queue_depth, .max_send_sge = 1, .max_recv_sge = 1},
        .qp_type = IBV_QPT_RC};
    ibv_qp* const pair = made(ibv_create_qp(pd_, &wanted), "ibv_create_qp");
    const auto modify = [&](ibv_qp_attr change, int fields) {
      require_success(ibv_modify_qp(pair, &change, IBV_QP_STATE | fields) == 0, "ibv_modify_qp");
    };
    modify({.qp_state = IBV_QPS_INIT, .port_num = 1}, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
    modify({.qp_state = IBV_QPS_RTR,
            .path_mtu = port_.active_mtu,
            .dest_qp_num = pair->qp_num,
            .ah_attr = {.dlid = port_.lid, .port_num = 1},
            .max_dest_rd_atomic = 1},
           IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
               IBV_QP_MIN_RNR_TIMER);
    modify({.qp_state = IBV_QPS_RTS, .max_rd_atomic = 1},
           IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC);
  }

  void register_memory(std::span<std::byte> memory) override {
    made(ibv_reg_mr(pd_, memory.data(), memory.size(), IBV_ACCESS_LOCAL_WRITE), "ibv_reg_mr");
  }

 private:
  [[nodiscard]] ibv_device* find_device() const {
    ibv_device** device = made(ibv_get_device_list(nullptr), "ibv_get_device_list");
    while (*device != nullptr && !fs::exists(driver_ / card_ / "infiniband" / ibv_get_device_name(*device)))
      ++device;
    return made(*device, "finding the device");
  }

  void tell_driver(const char* action) const {
    std::ofstream file{driver_ / action};
    require_success(!(file << card_ << std::flush).fail(), action);
  }

  std::string card_;
  fs::path driver_;
  ibv_context* context_ = nullptr;
  ibv_pd* pd_ = nullptr;
  ibv_cq* cq_ = nullptr;
  ibv_port_attr port_{};
};

}  // namespace

std::unique_ptr<Stack> make_linux_stack(const std::string& card) {
  return std::make_unique<LinuxStack>(card);
}

}  // namespace barehca::cost
