#pragma once

#include <barehca/event.hpp>
#include <map>
#include <mutex>
#include <vector>

#include "lib/verbs/signal.hpp"

namespace barehca::verbs {

/// What an event's number names.
enum class Subject : u8 { device, qp, cq, srq };

/// A device's events on their way to the program, and its CQs' wake-ups. Safe from any thread.
class EventQueue : Immovable {
 public:
  /// Past this many, one events_lost stands for all but device_fatal.
  static constexpr std::size_t capacity = 4096;

  /// An object's events are delivered only while this lives.
  class Subscription : Immovable {
   public:
    Subscription(EventQueue& queue, Subject subject, u32 number);
    ~Subscription();

    /// For a CQ. Made at first use, since a process has far fewer descriptors than a card has CQs.
    const Signal& wakeups();

   private:
    friend EventQueue;
    EventQueue& queue_;
    const std::pair<Subject, u32> name_;
    std::optional<Signal> wakeups_;
  };

  EventQueue();

  /// Needs no memory, so no event is lost for lack of it.
  void push(const Event& event);
  std::optional<Event> pop();

  void wake_cq(u32 number);
  void wake_every_cq();

  /// Raised while an event is waiting.
  [[nodiscard]] const Signal& waiting() const noexcept { return waiting_; }

 private:
  std::mutex mutex_;
  std::vector<Event> events_;
  std::map<std::pair<Subject, u32>, Subscription*> subscriptions_;
  Signal waiting_;
};

}  // namespace barehca::verbs
