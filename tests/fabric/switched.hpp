#pragma once

#include <gtest/gtest.h>

#include <deque>
#include <thread>

#include "lib/model/fabric/hub.hpp"
#include "lib/verbs/device_object.hpp"

namespace barehca::test {

using namespace std::chrono_literals;
namespace mad = wire::mad;
using mad::Mad;

inline constexpr auto patience = 120s;

/// The card under test, from the command line.
inline std::string profile;

inline bool eventually(const std::function<bool()>& holds) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(2ms);
  }
  return true;
}

/// One UD queue pair, which sends and receives numbers.
class Mailbox {
 public:
  explicit Mailbox(Device& device) : pd_{device.create_pd()}, cq_{device.create_cq()} {
    for (u32 slot = 0; slot < qp_.sizes().receive_depth; ++slot)
      check(qp_.post(Receive{.into = region_.slice()}));
  }

  QueuePair& qp() { return qp_; }

  /// It has been put on the link, or dropped, when this returns.
  void send(const Address& address, Qpn qpn, u32 number) {
    const AddressHandle handle = pd_.create_address(address);
    check(
        qp_.post(Datagram{.to = handle.to(qpn, qkey), .flags = Flags::with_immediate, .immediate = number}));
    for (Completion done = check(cq_.wait(patience)); done.operation != Operation::send;
         done = check(cq_.wait(patience))) {
      received_.push_back(done.immediate);
    }
  }

  u32 receive() {
    if (received_.empty()) return check(cq_.wait(patience)).immediate;
    const u32 number = received_.front();
    received_.pop_front();
    return number;
  }

 private:
  static constexpr u32 qkey = 0x11111111;

  std::array<u8, grh_bytes> memory_{};
  ProtectionDomain pd_;
  CompletionQueue cq_;
  MemoryRegion region_ = pd_.register_memory(memory_);
  QueuePair qp_ = pd_.create_ud({.cq = cq_, .qkey = qkey});
  std::deque<u32> received_;
};

/// A running switch. Cards get its ports in the order in which they are opened, from 1.
class Switched : public ::testing::Test {
 protected:
  static constexpr Qpn everyone{0xffffff};
  static constexpr Gid group{0xff, 0x12, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1};

  Device open(DeviceOptions options = {}) {
    options.pages = Pages::ordinary;
    Device device = Device::open("model:" + profile + ",fabric=" + address, options);
    models_.push_back(device.model());
    return device;
  }

  Device open_active(const DeviceOptions& options = {}) {
    Device device = open(options);
    device.port(1).wait_active(patience);
    return device;
  }

  void TearDown() override {
    for (const auto& model : models_) EXPECT_EQ(model->broken_rules(), std::vector<std::string>{});
  }

  static Address to_group(u16 lid) { return {.lid = Lid{lid}, .global = GlobalRoute{group}}; }
  static PortInfo port_of(const Device& device) { return device.port(1).info(); }

  const std::string address = model::fabric::Hub::make_address();
  std::optional<model::fabric::Hub> hub{std::in_place, address, model::fabric::HubOptions{}};

 private:
  std::vector<std::shared_ptr<Model>> models_;
};

}  // namespace barehca::test
