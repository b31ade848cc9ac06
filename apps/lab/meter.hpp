#pragma once

#include <functional>

#include "apps/lab/system.hpp"
#include "lib/base/bytes.hpp"

namespace barehca::lab {

/// What a driver has asked of one card since the guest began, whichever driver that is.
struct Usage {
  u64 commands = 0;
  u64 register_accesses = 0;
  u64 mapped_bytes = 0;  ///< At present.
};

/// The guest's second serial port. For each digit written to it, it answers with one line: the Usage of the
/// card of that index, as three numbers.
class Meter {
 public:
  using Lookup = std::function<std::optional<Usage>(u32 index)>;

  explicit Meter(Lookup lookup) : lookup_{std::move(lookup)} {}

  [[nodiscard]] std::vector<std::string> qemu_arguments() const;
  void close_qemu_end() { sockets_.theirs = {}; }
  [[nodiscard]] int descriptor() const { return sockets_.ours.get(); }

  /// When the descriptor is readable. False once QEMU has gone.
  bool answer() const;

 private:
  Lookup lookup_;
  SocketPair sockets_;
};

}  // namespace barehca::lab
