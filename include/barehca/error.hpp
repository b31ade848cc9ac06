#pragma once

#include <barehca/export.h>

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <system_error>

namespace barehca {

/// What the control path throws. what() is one line: the cause, then the remedy where one is known.
class BHCA_API Error : public std::system_error {
 public:
  Error(std::errc code, const std::string& message, std::optional<std::uint8_t> firmware_status = {});

  [[nodiscard]] const char* what() const noexcept override;

  /// The card's own status byte, when a firmware command was refused.
  [[nodiscard]] std::optional<std::uint8_t> firmware_status() const noexcept { return firmware_status_; }

 private:
  std::runtime_error message_;  // unlike a string, copies without throwing
  std::optional<std::uint8_t> firmware_status_;
};

}  // namespace barehca
