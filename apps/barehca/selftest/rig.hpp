#pragma once

#include <barehca/device.hpp>
#include <vector>

#include "apps/barehca/waiting.hpp"
#include "lib/base/bytes.hpp"

namespace barehca::cli::selftest {

struct Sample {
  std::string kind;
  std::vector<u8> raw;
  Completion completion;
};

/// What every step with traffic is given.
struct Site {
  Device& device;
  u8 port;
  Seconds timeout;
  std::vector<Sample>& samples;
};

/// Two queue pairs of one port that reach each other, each with a CQ and a buffer of its own.
struct Rig {
  static constexpr u32 buffer_bytes = 64 * 1024;
  static constexpr u32 cq_depth = 15;
  static constexpr QpSizes sizes{.send_depth = 8, .receive_depth = 8};

  struct End {
    End(ProtectionDomain& pd, Device& device);

    std::vector<u8> buffer;
    MemoryRegion region;
    CompletionQueue cq;
    QueuePair qp;
  };

  /// The responder takes its receives from `srq` if that is `shared`.
  explicit Rig(const Site& where, Transport transport = Transport::rc, bool shared = false);

  /// The next completion, failed or not. The first of each `kind` is kept as the card wrote it.
  Completion take(End& end, const std::string& kind);

  /// The same for one that must be a success, with that id and operation.
  Completion expect(End& end, const std::string& kind, u64 id, Operation operation);

  const Site& site;
  ProtectionDomain pd;
  SharedReceiveQueue srq;
  End requester;
  End responder;
};

}  // namespace barehca::cli::selftest
