#pragma once

#include <gtest/gtest.h>

#include "lib/verbs/device_object.hpp"

namespace barehca::test {

using namespace std::chrono_literals;

inline detail::DeviceObject& inside(const Device& device) { return detail::object_of(device); }
inline agent::Agent& agent_of(const Device& device) { return inside(device).loop.agent(); }

/// Two two-port cards on a virtual clock, cabled port to port. `low` has the lower GUID.
class Cabled : public ::testing::Test {
 protected:
  static Device open(const DeviceOptions& options) {
    return Device::open("model:arbel,stepped,cable=unit", options);
  }

  void open_both(const DeviceOptions& for_low, const DeviceOptions& for_high) {
    low = open(for_low);
    high = open(for_high);
    ASSERT_LT(low.info().node_guid, high.info().node_guid);
    model = low.model();
  }

  void TearDown() override {
    low = {};
    high = {};
    if (model) {
      EXPECT_EQ(model->broken_rules(), std::vector<std::string>{});
    }
  }

  /// In virtual time.
  bool within(Timeout timeout, const std::function<bool()>& done) {
    return inside(low).wait_until(done, timeout);
  }

  void run_for(Timeout duration) {
    within(duration, [] { return false; });
  }

  bool all_ports_are(PortState state) {
    for (const u8 port : {1, 2}) {
      if (agent_of(low).status(port).info.state != state) return false;
      if (agent_of(high).status(port).info.state != state) return false;
    }
    return true;
  }

  static std::vector<EventKind> take_events(Device& device, u8 port) {
    std::vector<EventKind> kinds;
    while (const auto event = device.next_event()) {
      if (event->number == port) kinds.push_back(event->kind);
    }
    return kinds;
  }

  Device low;
  Device high;
  std::shared_ptr<Model> model;
};

}  // namespace barehca::test
