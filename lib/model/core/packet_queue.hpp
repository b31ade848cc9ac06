#pragma once

#include <array>
#include <memory>

#include "lib/wire/packet.hpp"

namespace barehca::model {

/// A bounded queue of packets that are built and read in place.
class PacketQueue {
 public:
  static constexpr u32 capacity = 32;

  [[nodiscard]] u32 size() const { return tail_ - head_; }
  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] bool full() const { return size() == capacity; }

  /// Room for the next packet; empty if the queue is full.
  Bytes claim() { return full() ? Bytes{} : Bytes{slot(tail_).bytes}; }
  void push(std::size_t length) { slot(tail_++).length = length; }

  ConstBytes front() { return {slot(head_).bytes.data(), slot(head_).length}; }

  /// Starting over when empty keeps light traffic in a few cache lines.
  void pop() {
    if (!empty()) ++head_;
    if (empty()) clear();
  }

  void clear() { head_ = tail_ = 0; }

 private:
  struct Slot {
    std::size_t length;
    std::array<u8, wire::max_packet_size> bytes;
  };

  Slot& slot(u32 position) { return (*slots_)[position % capacity]; }

  std::unique_ptr<std::array<Slot, capacity>> slots_ =
      std::make_unique_for_overwrite<std::array<Slot, capacity>>();
  u32 head_ = 0;
  u32 tail_ = 0;
};

}  // namespace barehca::model
