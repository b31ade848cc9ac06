// Carries the native events to contexts and completion channels, and counts their acknowledgements.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>

#include "lib/base/descriptor.hpp"
#include "lib/compat/ibverbs/objects.hpp"

namespace barehca::ibverbs {

/// It has a thread, which sleeps until there is an event, so it is never destroyed.
/// Its lock is taken after the card's, and before a GroupLock.
class Events : Immovable {
 public:
  enum class Kind : std::uint8_t { device, qp, cq, srq };

  /// Drops the events so far.
  explicit Events(Device& device);

  void watch(Context& context);
  void watch(Kind kind, std::uint32_t number, Object& queue);

  /// Nothing more is delivered for it, not even what is waiting.
  void forget(Object& object);

  /// Waits as the mailbox's descriptor says. Empty, with errno set, if that fails.
  std::optional<Notice> next(Mailbox& mailbox);

  void acknowledge(Object& subject, unsigned count);
  void wait_until_acknowledged(const Object& subject);

  /// The thread will not touch the device again. False if it, or another, is busy here.
  bool try_stop();

 private:
  using Name = std::pair<Kind, std::uint32_t>;

  void add_source(int descriptor, std::uint64_t tag);
  void run();
  void deliver(const Event& event);
  void deliver_wake_ups(std::uint32_t cq_number);

  Device& device_;
  Descriptor sources_;
  std::mutex mutex_;
  std::condition_variable acknowledged_;
  std::set<Context*> contexts_;
  std::map<Name, Object*> queues_;
  std::map<const Object*, Name> names_;
  bool stopped_ = false;
};

}  // namespace barehca::ibverbs
