#include "lib/compat/ibverbs/threads.hpp"

#include <pthread.h>

#include <csignal>
#include <thread>

#include "lib/base/immovable.hpp"

namespace barehca::ibverbs {
namespace {

/// A thread started meanwhile inherits the mask.
class SignalsBlocked : Immovable {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

void start_thread(const char* name, std::function<void()> body) {
  const SignalsBlocked blocked;
  std::thread{[name, body = std::move(body)] {
    pthread_setname_np(pthread_self(), name);
    body();
  }}.detach();
}

bool ExitPatience::until(const std::function<bool()>& attempt) const {
  while (!attempt()) {
    if (std::chrono::steady_clock::now() > deadline_) return false;
    std::this_thread::yield();
  }
  return true;
}

}  // namespace barehca::ibverbs
