#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <utility>

namespace barehca::fabric {

template <class T>
struct JobResult {
  std::optional<T> value;
  void return_value(T result) { value = std::move(result); }
  T take() { return std::move(*value); }
};

template <>
struct JobResult<void> {
  void return_void() {}
  void take() {}
};

/// A coroutine that starts at once, and that another can await. It lets a manager's exchanges read from top
/// to bottom without a thread to wait in. Destroying it abandons it, with every Job that it awaits.
template <class T = void>
class [[nodiscard]] Job {
 public:
  struct promise_type : JobResult<T> {
    struct ResumeCaller : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> done) noexcept {
        return done.promise().caller;
      }
    };

    std::coroutine_handle<> caller = std::noop_coroutine();
    std::exception_ptr error;

    Job get_return_object() { return Job{std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    ResumeCaller final_suspend() noexcept { return {}; }
    void unhandled_exception() { error = std::current_exception(); }
  };

  Job(Job&& other) noexcept : handle_{std::exchange(other.handle_, {})} {}
  Job& operator=(Job&&) = delete;
  ~Job() {
    if (handle_) handle_.destroy();
  }

  [[nodiscard]] bool done() const { return handle_.done(); }

  /// Once it is done: what it returned, or what it threw.
  T result() {
    if (handle_.promise().error) std::rethrow_exception(handle_.promise().error);
    return handle_.promise().take();
  }

  [[nodiscard]] bool await_ready() const { return done(); }
  void await_suspend(std::coroutine_handle<> caller) { handle_.promise().caller = caller; }
  T await_resume() { return result(); }

 private:
  explicit Job(std::coroutine_handle<promise_type> handle) : handle_{handle} {}

  std::coroutine_handle<promise_type> handle_;
};

}  // namespace barehca::fabric
