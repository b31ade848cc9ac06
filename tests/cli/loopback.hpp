// A model with queues whose fill a test knows exactly.
#pragma once

#include <barehca/device.hpp>
#include <vector>

namespace barehca::test {

constexpr std::chrono::seconds patience{120};

struct Loopback {
  static constexpr std::uint32_t message_bytes = 64;

  explicit Loopback(const std::string& name, const DeviceOptions& options = {})
      : device{Device::open(name, options)} {
    device.port(1).wait_active(patience);
    sender.connect(receiver.endpoint());
    receiver.connect(sender.endpoint());
  }

  void post_receives(int count) {
    for (int i = 0; i < count; ++i) check(srq.post(Receive{.into = region.slice(0, message_bytes)}));
  }

  /// Takes the sender's completions, and leaves the receiver's.
  void send(int count) {
    for (int i = 0; i < count; ++i) {
      check(sender.post(Send{.from = region.slice(message_bytes, message_bytes)}));
      check(send_cq.wait(patience));
    }
  }

  Device device;
  std::vector<char> buffer = std::vector<char>(2 * message_bytes);
  ProtectionDomain pd = device.create_pd();
  MemoryRegion region = pd.register_memory(buffer);
  CompletionQueue send_cq = device.create_cq();
  CompletionQueue receive_cq = device.create_cq();
  SharedReceiveQueue srq = pd.create_srq();
  QueuePair sender = pd.create_rc({.cq = send_cq});
  QueuePair receiver = pd.create_rc({.cq = receive_cq, .srq = &srq});
};

}  // namespace barehca::test
