#include "apps/barehca/output.hpp"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <nlohmann/json.hpp>

#include "lib/base/fail.hpp"

namespace barehca::cli {

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    fail(std::errc::io_error, "cannot write to standard output: {}", std::strerror(errno));
  }
}

void print_json(const Json& value) { print(format_json(value)); }

std::string format_json(const Json& value) {
  constexpr int indent = 2;
  constexpr bool only_ascii = true;
  return value.dump(indent, ' ', only_ascii, Json::error_handler_t::replace) + '\n';
}

Json text_or_null(const std::string& text) { return text.empty() ? Json{} : Json(text); }

void tell(std::string_view line) noexcept { std::fprintf(stderr, "barehca: %s\n", printable(line).c_str()); }

}  // namespace barehca::cli
