// Threads for the look-ups that block in the native API and must not in librdmacm's.
#pragma once

#include <deque>
#include <functional>
#include <mutex>

#include "lib/base/immovable.hpp"

namespace barehca::rdmacm {

/// A thread ends when it finds no job. It must outlive them all.
class Workers : Immovable {
 public:
  void submit(std::function<void()> job);

 private:
  /// Empty if there is none, and then the thread no longer counts.
  std::function<void()> next_job();

  std::mutex mutex_;
  std::deque<std::function<void()>> jobs_;
  unsigned threads_ = 0;
};

}  // namespace barehca::rdmacm
