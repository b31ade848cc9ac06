// The one event queue: completions of armed CQs, and all asynchronous events.
#pragma once

#include "drivers/mthca/layout/rings.hpp"
#include "drivers/mthca/region.hpp"
#include "lib/provider/adapter.hpp"

namespace barehca::mthca {

class EventQueue : Immovable {
 public:
  EventQueue(Translation& translation, u32 pd);

  [[nodiscard]] u32 number() const noexcept { return number_; }
  [[nodiscard]] std::optional<int> interrupt() const noexcept { return interrupt_.descriptor; }

  void collect(provider::EventSink& sink);

  /// The card ignores an arming that repeats the sequence number of the last one that fired.
  void start_arm_sequence(u32 cqn) noexcept;
  [[nodiscard]] u32 arm_sequence(u32 cqn) const noexcept;

 private:
  struct Interrupt : Immovable {
    explicit Interrupt(pci::Function& of) : function{of}, descriptor{of.enable_interrupt()} {}
    ~Interrupt() {
      if (descriptor) function.disable_interrupt();
    }

    pci::Function& function;
    std::optional<int> descriptor;
  };

  std::optional<Image<layout::Eqe>> take() noexcept;
  void dispatch(const Image<layout::Eqe>& entry, provider::EventSink& sink);
  void advance_arm_sequence(u32 cqn) noexcept;
  void report_consumed() noexcept;

  BringUp& card_;
  u32 number_;
  u32 entries_;
  u32 consumed_ = 0;
  std::vector<std::atomic<u32>> arm_states_;  // by CQ index: the CQ's number, then its sequence
  Interrupt interrupt_;
  std::unique_ptr<RingMemory> ring_;
  common::Entered owned_by_card_;
  common::Entered mapped_;
};

}  // namespace barehca::mthca
