// Results go to standard output, and everything else to standard error.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string_view>

namespace barehca::cli {

using Json = nlohmann::ordered_json;

/// Throws if the text cannot be written, so that a full disk is not taken for success.
void print(std::string_view text);
void print_json(const Json& value);

/// One line on standard error, made safe for a terminal.
void tell(std::string_view line) noexcept;

}  // namespace barehca::cli
