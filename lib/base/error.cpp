#include <barehca/error.hpp>

#include "lib/base/fail.hpp"

namespace barehca {

Error::Error(std::errc code, const std::string& message, std::optional<std::uint8_t> firmware_status)
    : std::system_error{std::make_error_code(code)}, message_{message}, firmware_status_{firmware_status} {}

const char* Error::what() const noexcept { return message_.what(); }

void throw_formatted(std::errc code, fmt::string_view format, fmt::format_args arguments) {
  throw Error{code, fmt::vformat(format, arguments)};
}

std::string printable(std::string_view text) {
  std::string result;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= ' ' && byte <= '~') {
      result += c;
    } else {
      result += fmt::format("\\x{:02x}", byte);
    }
  }
  return result;
}

}  // namespace barehca
