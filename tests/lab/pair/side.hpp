// One card of a cabled pair, whichever stack drives it. Requests and results use barehca's plain values.
#pragma once

#include <barehca/endpoint.hpp>
#include <barehca/qp_attributes.hpp>
#include <barehca/requests.hpp>
#include <barehca/shared_receive_queue.hpp>
#include <memory>
#include <span>
#include <string>

#include "tests/lab/guest.hpp"

namespace barehca::lab {

constexpr std::uint32_t datagram_qkey = 0x1234;
constexpr std::size_t side_memory_bytes = 2 << 20;

struct QueueOptions {
  Transport transport = Transport::rc;
  QpSizes sizes{.send_depth = 16, .receive_depth = 16, .gather = 2};
  bool shared_receives = false;
};

struct DatagramTarget {
  Address address;
  Qpn qpn;
};

/// A queue pair that lets its peer do everything. UD is ready at once. Every failure throws.
class Queue {
 public:
  virtual ~Queue() = default;

  [[nodiscard]] virtual QpSizes granted() const = 0;
  [[nodiscard]] virtual Endpoint endpoint() const = 0;
  virtual void connect(const Endpoint& peer) = 0;

  virtual void post(const Request& request) = 0;
  virtual void post(const Send& datagram, const DatagramTarget& target) = 0;

  /// Goes to the side's shared receive queue, if this queue draws from that.
  virtual void post(const Receive& receive) = 0;

  virtual void attach(const Gid& group, Lid lid) = 0;
  virtual void detach(const Gid& group, Lid lid) = 0;
};

/// An open card with an active first port, one registered buffer and one CQ. It outlives its queues.
class Side {
 public:
  virtual ~Side() = default;

  virtual std::span<std::uint8_t> memory() = 0;
  [[nodiscard]] virtual Slice slice(std::uint32_t offset, std::uint32_t length) const = 0;
  [[nodiscard]] virtual Remote remote(std::uint32_t offset) const = 0;

  virtual std::unique_ptr<Queue> create_queue(const QueueOptions& options) = 0;

  /// The next completion. Throws if it failed or does not come.
  virtual Completion wait() = 0;

  /// What a new CQ or shared receive queue is granted.
  virtual std::uint32_t grant_cq(std::uint32_t depth) = 0;
  virtual SrqSizes grant_srq(const SrqSizes& sizes) = 0;
};

/// With barehca's subnet manager off.
std::unique_ptr<Side> open_with_barehca(const std::string& pci_address);

}  // namespace barehca::lab
