#include "lib/base/log.hpp"

namespace barehca {

void Log::write(LogLevel level, fmt::string_view format, fmt::format_args arguments) const noexcept {
  try {
    sink_(level, fmt::format("{}: {}", device_, fmt::vformat(format, arguments)));
  } catch (const std::bad_alloc&) {
    sink_(level, "a message was lost: out of memory");
  }
}

}  // namespace barehca
