// For the tests that see barehca only through libibverbs' header.
#pragma once

#include <infiniband/verbs.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <stdexcept>
#include <thread>

namespace outside {

inline constexpr int patience_ms = 120'000;

inline bool becomes_readable(int descriptor, int milliseconds = patience_ms) {
  pollfd watched{.fd = descriptor, .events = POLLIN};
  return poll(&watched, 1, milliseconds) == 1;
}

template <class Condition>
bool eventually(Condition holds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds{patience_ms};
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::yield();
  }
  return true;
}

inline ibv_wc next_completion(ibv_cq* cq) {
  ibv_wc completion{};
  if (!eventually([&] { return ibv_poll_cq(cq, 1, &completion) != 0; }))
    throw std::runtime_error{"no completion"};
  return completion;
}

inline ibv_qp_attr attributes_of(ibv_qp* qp) {
  ibv_qp_attr attributes{};
  ibv_qp_init_attr creation{};
  if (ibv_query_qp(qp, &attributes, IBV_QP_STATE, &creation) != 0) throw std::runtime_error{"no attributes"};
  return attributes;
}

/// A forked process, which exits in the ordinary way when `work` returns.
class Child {
 public:
  explicit Child(const std::function<bool()>& work) noexcept {
    std::fflush(nullptr);
    process_ = fork();
    if (process_ == 0) std::exit(work() ? EXIT_SUCCESS : EXIT_FAILURE);
  }

  [[nodiscard]] bool succeeds() const {
    int status = -1;
    return waitpid(process_, &status, 0) == process_ && status == 0;
  }

 private:
  pid_t process_;
};

}  // namespace outside
