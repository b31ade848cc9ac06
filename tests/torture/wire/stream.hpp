// Messages in bursts from a testbed's client, each of which is checked when it has arrived.
#pragma once

#include "tests/torture/wire/fixture.hpp"

namespace barehca::torture {

enum class Traffic : u8 { rc_sends, srq_sends, writes, reads, uc_sends, datagrams };

inline constexpr std::array every_traffic{Traffic::rc_sends, Traffic::srq_sends, Traffic::writes,
                                          Traffic::reads,    Traffic::uc_sends,  Traffic::datagrams};

/// Its calls throw if a message is missing, out of order, or wrong in its length or in any byte.
class Stream {
 public:
  static constexpr u32 longest_burst = 128;

  /// `prepare` gets each end before it is connected.
  Stream(Testbed& bed, Traffic traffic, const std::function<void(End&)>& prepare = {});

  /// Posts one burst, and lets the cards carry it.
  void start(u32 count);

  /// Takes that burst's completions.
  void finish();

  /// In bursts of changing lengths.
  void move(u64 count);

  [[nodiscard]] u64 moved() const { return moved_; }

  End client;
  End server;

 private:
  void post_receives();
  void post_requests();
  std::span<const Completion> take(CompletionQueue& cq);
  [[nodiscard]] bool has_receives() const {
    return traffic_ != Traffic::writes && traffic_ != Traffic::reads;
  }
  [[nodiscard]] u32 arrival_offset() const { return traffic_ == Traffic::datagrams ? grh_bytes : 0; }
  void require(bool holds, u32 place, const char* otherwise) const;

  Testbed& bed_;
  Traffic traffic_;
  SharedReceiveQueue srq_;
  AddressHandle address_;
  Destination destination_;
  u64 moved_ = 0;
  u64 bursts_ = 0;
  u32 under_way_ = 0;
  std::array<Completion, longest_burst + 1> completions_{};
};

}  // namespace barehca::torture
