#pragma once

#include <list>
#include <mutex>

#include "lib/base/immovable.hpp"

namespace barehca::verbs {

/// A device's live objects of one kind, oldest first.
template <class T>
class Roster : Immovable {
 public:
  /// Make it the object's last member. It takes the mutex as it comes and goes.
  class Entry : Immovable {
   public:
    Entry(Roster& roster, const T& object) : roster_{roster} {
      const std::scoped_lock lock{roster.mutex_};
      place_ = roster.members_.insert(roster.members_.end(), &object);
    }
    ~Entry() {
      const std::scoped_lock lock{roster_.mutex_};
      roster_.members_.erase(place_);
    }

   private:
    Roster& roster_;
    typename std::list<const T*>::iterator place_;
  };

  explicit Roster(std::mutex& mutex) : mutex_{mutex} {}

  /// Use it under the mutex.
  [[nodiscard]] const std::list<const T*>& members() const noexcept { return members_; }

 private:
  std::mutex& mutex_;
  std::list<const T*> members_;
};

}  // namespace barehca::verbs
