#include "lib/compat/ibverbs/boundary.hpp"

#include <pthread.h>

#include <cstdio>
#include <new>
#include <system_error>

namespace barehca::ibverbs {
namespace {

/// Programs know only the values that Linux's stack gives.
int errno_for(const std::error_code& code) {
  if (code == std::errc::state_not_recoverable) return EINVAL;
  return code == std::errc::no_space_on_device ? ENOMEM : code.value();
}

int run(const std::function<void()>& action) noexcept {
  try {
    action();
    return 0;
  } catch (const std::system_error& error) {
    return errno_for(error.code());
  } catch (const std::bad_alloc&) {
    return ENOMEM;
  } catch (const std::exception& error) {
    warn(error.what());
    return EIO;
  }
}

}  // namespace

void warn(std::string_view line) noexcept {
  std::fprintf(stderr, "barehca: %.*s\n", static_cast<int>(line.size()), line.data());
}

void refuse(int error) { throw std::system_error{error, std::generic_category()}; }

int error_of(const std::function<void()>& action) noexcept {
  int cancellation = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
  const int error = run(action);
  pthread_setcancelstate(cancellation, nullptr);
  if (error != 0) errno = error;
  return error;
}

}  // namespace barehca::ibverbs
