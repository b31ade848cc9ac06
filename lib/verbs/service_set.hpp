#pragma once

#include <memory>
#include <mutex>
#include <typeindex>
#include <vector>

#include "lib/base/log.hpp"
#include "lib/verbs/service.hpp"

namespace barehca::verbs {

/// A device's services, oldest first. All but post() needs the loop's lock.
class ServiceSet : Immovable {
 public:
  explicit ServiceSet(const Log& log);

  /// Null if there is none of that type.
  [[nodiscard]] Service* find(std::type_index type) const;
  Service& add(std::type_index type, std::unique_ptr<Service> service);
  void clear();

  /// Keeps an event for the next progress(), since it may be found under any lock. Safe from any thread.
  void post(const Event& event);

  /// One that throws does not hold the others up, and is run again at `retry_at`.
  Instant progress(Instant now, Instant retry_at);

  void report_failure(const std::string& reason);
  [[nodiscard]] bool has_last_words() const;

 private:
  struct Entry {
    std::type_index type;
    std::unique_ptr<Service> service;
  };

  template <class Action>
  bool try_each(const Action& action);

  const Log& log_;
  std::vector<Entry> entries_;
  std::mutex events_mutex_;
  std::vector<Event> events_;
  std::vector<Event> delivering_;
};

}  // namespace barehca::verbs
