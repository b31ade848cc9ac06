// The steps of the control path, as a program takes them on either stack.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "lib/base/immovable.hpp"

namespace barehca::cost {

inline constexpr std::uint32_t cq_depth = 4095;
inline constexpr std::uint32_t queue_depth = 63;

class Stack : Immovable {
 public:
  virtual ~Stack() = default;

  /// From a card that no driver runs to an open device with one PD and one CQ.
  virtual void open() = 0;

  /// Not measured: it is a subnet manager's work.
  virtual void wait_active() = 0;

  /// Makes an RC queue pair and takes it to ready_to_send, with itself for a peer.
  virtual void add_connected_qp() = 0;

  virtual void register_memory(std::span<std::byte> memory) = 0;
};

/// Each takes a PCI address. Linux's card is taken from its driver, to which open() gives it again.
std::unique_ptr<Stack> make_barehca_stack(const std::string& card);
std::unique_ptr<Stack> make_linux_stack(const std::string& card);

}  // namespace barehca::cost
