// What the tests of every front end plug their card into.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "lib/model/core/host.hpp"
#include "lib/model/firmware/layout.hpp"

namespace barehca::model {

/// Memory above 4 GiB, and a record of interrupts.
class TestHost final : public Host {
 public:
  static constexpr u64 base = u64{1} << 32;

  /// Zeroed.
  u64 allocate(u64 bytes, u64 alignment = page_bytes) {
    const u64 start = round_up(used_, alignment);
    used_ = start + bytes;
    if (used_ > capacity) throw std::bad_alloc{};
    return base + start;
  }

  u8* at(u64 iova) { return &memory_[iova - base]; }

  Bytes translate(u64 iova, u64 length, Direction /*direction*/) override {
    if (iova - base >= used_) return {};
    return {at(iova), std::min(length, used_ - (iova - base))};
  }

  void send_message(u64 /*address*/, u32 data) override { messages.push_back(data); }
  void set_intx(bool asserted) override { intx = asserted; }

  std::vector<u32> messages;
  bool intx = false;

 private:
  static constexpr u64 capacity = 48 << 20;
  std::unique_ptr<u8[], decltype(&std::free)> memory_{static_cast<u8*>(std::calloc(capacity, 1)), std::free};
  u64 used_ = 0;
};

/// The parameters of a firmware command.
struct Call {
  u64 input = 0;
  u32 modifier = 0;
  u32 opcode_modifier = 0;
  std::optional<u64> output;  // the script's own mailbox unless given
  bool event = false;
};

}  // namespace barehca::model
