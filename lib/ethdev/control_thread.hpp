#pragma once

#include <pthread.h>

#include <atomic>
#include <functional>

#include "lib/base/immovable.hpp"

namespace barehca::ethdev {

/// Calls `step` over and over until it is destroyed, on the cores that EAL keeps for such threads.
class ControlThread : Immovable {
 public:
  ControlThread(const char* name, std::function<void()> step);
  ~ControlThread();

 private:
  static void* run(void* self);

  const std::function<void()> step_;
  std::atomic<bool> stopping_ = false;
  pthread_t thread_{};
};

}  // namespace barehca::ethdev
