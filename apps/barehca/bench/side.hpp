#pragma once

#include <vector>

#include "apps/barehca/bench/workload.hpp"
#include "apps/barehca/waiting.hpp"

namespace barehca::cli::bench {

/// Where one side runs. The device and the buffer outlive it.
struct Station {
  Device& device;
  u8 port;
  Bytes buffer;
  Seconds timeout;
};

/// The most requests in one post, and completions in one poll.
inline constexpr u32 burst_length = 32;

/// What requester and responder both have: a registered buffer, and queue pairs on one CQ.
struct Side {
  Side(const Station& station, const Workload& workload, Access allow);

  [[nodiscard]] std::vector<Endpoint> endpoints() const;
  void connect(const std::vector<Endpoint>& peers);

  /// Throws if one of them failed. They are valid until the next call.
  std::span<const Completion> poll();

  ProtectionDomain pd;
  MemoryRegion region;
  CompletionQueue cq;
  std::vector<AddressHandle> addresses;
  std::vector<QueuePair> qps;
  std::vector<Destination> destinations;  ///< UD: one for each QP.
  u32 send_depth;

 private:
  Transport transport_;
  u8 port_;
  std::array<Completion, burst_length> completions_{};
};

}  // namespace barehca::cli::bench
