#include "lib/pci/thread.hpp"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "lib/base/fail.hpp"
#include "lib/base/immovable.hpp"
#include "lib/pci/eal.hpp"

namespace barehca::pci {
namespace {

/// A thread inherits its creator's mask, so one started meanwhile is never without it.
class SignalsBlocked : Immovable {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) sigdelset(&all, fault);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

/// EAL pins the calling thread to one core, where it polls without ever making room for another.
void leave_lcore(std::thread& thread) {
  cpu_set_t any;
  std::memset(&any, 0xff, sizeof any);
  pthread_setaffinity_np(thread.native_handle(), sizeof any, &any);
}

/// Our threads wake for a moment's work, on cores where programs spin. From Linux 6.12 on, a thread that asks
/// for short slices gets the core at once, though no larger share of it; earlier kernels ignore the wish.
void ask_for_short_slices() {
  constexpr std::uint64_t shortest_slice_ns = 100'000;
  struct {  // the kernel's sched_attr, whose header clashes with the C library's
    std::uint32_t size, policy;
    std::uint64_t flags;
    std::int32_t nice;
    std::uint32_t priority;
    std::uint64_t runtime, deadline, period;
  } attributes{};
  if (::syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0) return;
  attributes.runtime = shortest_slice_ns;
  if (attributes.policy == SCHED_OTHER) ::syscall(SYS_sched_setattr, 0, &attributes, 0);
}

}  // namespace

std::thread start_library_thread(const char* name, std::function<void()> work) {
  const SignalsBlocked blocked;
  try {
    std::thread thread{[work = std::move(work)] {
      ask_for_short_slices();
      work();
    }};
    pthread_setname_np(thread.native_handle(), name);
    if (eal::is_running()) leave_lcore(thread);
    return thread;
  } catch (const std::system_error& error) {
    fail(std::errc::resource_unavailable_try_again, "cannot start the thread {}: {}; raise `ulimit -u`", name,
         error.what());
  }
}

}  // namespace barehca::pci
