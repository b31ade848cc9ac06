// The socket protocol of QEMU 7.2's x-pci-proxy-dev. QEMU starts every exchange, and the virtual CPU
// stands still until the answer comes.
#pragma once

#include <vector>

#include "apps/lab/guest_ram.hpp"

namespace barehca::lab {

/// The PCI function behind a proxy device. Values are as a little-endian CPU has them.
class ProxyTarget : Immovable {
 public:
  virtual ~ProxyTarget() = default;

  virtual void set_ram(const std::vector<RamRange>& ranges) = 0;
  virtual u32 read_config(u32 offset, u32 width) = 0;
  virtual void write_config(u32 offset, u32 width, u32 value) = 0;

  /// QEMU names no BAR: `address` is guest-physical.
  virtual u64 read_memory(u64 address, u32 width) = 0;
  virtual void write_memory(u64 address, u32 width, u64 value) = 0;

  /// Power-on, or a reset from the bridge above.
  virtual void reset() = 0;
};

/// Waits for one request and answers it. False once QEMU has gone.
bool serve_request(const Descriptor& socket, ProxyTarget& target);

}  // namespace barehca::lab
