// The one event queue: completions of armed CQs, and all asynchronous events.
#pragma once

#include "drivers/common/objects/core.hpp"
#include "lib/provider/adapter.hpp"

namespace barehca::common {

class EventQueue : Immovable {
 public:
  [[nodiscard]] u32 number() const noexcept { return number_; }
  [[nodiscard]] std::optional<int> interrupt() const noexcept { return interrupt_; }

  void collect(provider::EventSink& sink);

 protected:
  explicit EventQueue(Core& core);
  ~EventQueue();

  /// Has the card's events sent to this queue until the result is destroyed.
  [[nodiscard]] Entered map_events() const;

  /// Copies the entry at `consumed_`, if the card has written it.
  virtual std::optional<Image<Eqe>> take() noexcept = 0;

  /// Tells the card `consumed_`, and maybe asks for an interrupt at the next entry.
  virtual void report(bool arm) noexcept = 0;

  virtual void acknowledge_completion(u32 /*cqn*/) noexcept {}

  Core& core_;
  const u32 entries_;
  u32 consumed_ = 0;

 private:
  void dispatch(const Image<Eqe>& entry, provider::EventSink& sink);

  u32 number_;
  std::optional<int> interrupt_;
};

}  // namespace barehca::common
