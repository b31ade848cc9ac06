#include "lib/ethdev/control_thread.hpp"

#include <rte_lcore.h>

#include <csignal>

#include "lib/base/fail.hpp"

namespace barehca::ethdev {

ControlThread::ControlThread(const char* name, std::function<void()> step) : step_{std::move(step)} {
  if (const int error = -rte_ctrl_thread_create(&thread_, name, nullptr, run, this); error != 0) {
    fail(std::errc{error}, "cannot start the thread {}: {}; raise `ulimit -u`", name,
         std::generic_category().message(error));
  }
}

ControlThread::~ControlThread() {
  stopping_ = true;
  pthread_join(thread_, nullptr);
}

void* ControlThread::run(void* self) {
  // Programs stop their ports in the handlers of these, and this thread cannot wait for itself.
  sigset_t endings;
  sigemptyset(&endings);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&endings, signal);
  pthread_sigmask(SIG_BLOCK, &endings, nullptr);

  for (const auto& thread = *static_cast<ControlThread*>(self); !thread.stopping_;) thread.step_();
  return nullptr;
}

}  // namespace barehca::ethdev
