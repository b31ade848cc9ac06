#pragma once

#include <string>

#include "lib/base/bytes.hpp"
#include "lib/base/descriptor.hpp"

namespace barehca::lab {

/// QEMU's test protocol: one line out, one line back. Without KVM it is the only way to interrupt the
/// guest from outside, and it also reaches the IOMMU's registers.
class Qtest {
 public:
  explicit Qtest(const Descriptor& socket) : socket_{socket} {}

  /// These two do not wait for QEMU.
  void write32(u64 address, u32 value);
  void set_interrupt_line(u32 line, bool level);

  /// Waits for QEMU, so it must not be called while QEMU's main thread waits for us, as in a reset.
  /// Zero once QEMU has gone.
  u64 read64(u64 address);

  /// Takes the answers that have arrived, or waits for one. False once QEMU has gone.
  bool take_answers();

 private:
  void send(const std::string& line);

  const Descriptor& socket_;
  std::string received_;
  std::string last_answer_;
  u32 unanswered_ = 0;
};

}  // namespace barehca::lab
