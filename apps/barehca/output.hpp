// Results go to standard output, and everything else to standard error.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace barehca::cli {

using Json = nlohmann::ordered_json;

/// Throws if the text cannot be written, so that a full disk is not taken for success.
void print(std::string_view text);
void print_json(const Json& value);

/// As print_json() writes it.
std::string format_json(const Json& value);

Json text_or_null(const std::string& text);

/// One line on standard error, made safe for a terminal.
void tell(std::string_view line) noexcept;

}  // namespace barehca::cli
