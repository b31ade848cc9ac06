#pragma once

#include <fmt/core.h>

#include <barehca/error.hpp>

#include "lib/agent/service.hpp"
#include "lib/verbs/service.hpp"

namespace barehca::subnet {

/// One port of a device, as last seen. Nothing here sends the card a command.
class LocalPort {
 public:
  LocalPort(detail::DeviceObject& device, u8 number) : device_{device}, number_{number} {}

  [[nodiscard]] detail::DeviceObject& device() const { return device_; }
  [[nodiscard]] u8 number() const { return number_; }
  [[nodiscard]] agent::MadService& agent() const;

  [[nodiscard]] PortInfo info() const { return agent().status(number_).info; }
  [[nodiscard]] bool is_active() const { return info().state == PortState::active; }
  [[nodiscard]] Gid gid() const;
  [[nodiscard]] u16 pkey(u32 index) const { return agent().pkey(number_, index); }

  /// Throws for an index past the table, and for an entry that a subnet manager has left empty.
  void check_pkey_index(u16 index) const;

  [[nodiscard]] Instant deadline_after(Timeout timeout) const;

  /// With the names of the device and the port in front.
  template <class... Args>
  [[nodiscard]] Error error(std::errc code, fmt::format_string<Args...> format, Args&&... arguments) const {
    return named_error(code, fmt::vformat(format, fmt::make_format_args(arguments...)));
  }

  /// For a wait that ran out with no word from the subnet manager. `task` is as in "find a path".
  [[nodiscard]] Error silence(std::string_view task) const;

 private:
  [[nodiscard]] Error named_error(std::errc code, std::string_view message) const;

  detail::DeviceObject& device_;
  u8 number_;
};

}  // namespace barehca::subnet
