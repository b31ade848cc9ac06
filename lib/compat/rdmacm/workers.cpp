#include "lib/compat/rdmacm/workers.hpp"

#include "lib/compat/ibverbs/threads.hpp"

namespace barehca::rdmacm {

void Workers::submit(std::function<void()> job) {
  constexpr unsigned most_threads = 16;
  const std::scoped_lock lock{mutex_};
  if (threads_ < most_threads) {
    ibverbs::start_thread("barehca-lookup", [this] {
      while (const std::function<void()> next = next_job()) next();
    });
    ++threads_;
  }
  jobs_.push_back(std::move(job));
}

std::function<void()> Workers::next_job() {
  const std::scoped_lock lock{mutex_};
  if (jobs_.empty()) {
    --threads_;
    return nullptr;
  }
  std::function<void()> job = std::move(jobs_.front());
  jobs_.pop_front();
  return job;
}

}  // namespace barehca::rdmacm
