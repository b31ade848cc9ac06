#pragma once

#include <fmt/core.h>

#include <barehca/device_options.hpp>
#include <utility>

namespace barehca {

/// Hands lines to the program's sink, if it has one, with the device's name in front.
class Log {
 public:
  using Sink = decltype(DeviceOptions::log);

  Log() = default;
  Log(std::string device, Sink sink) : device_{std::move(device)}, sink_{std::move(sink)} {}

  template <class... Args>
  void operator()(LogLevel level, fmt::format_string<Args...> format, Args&&... arguments) const noexcept {
    if (sink_) write(level, format, fmt::make_format_args(arguments...));
  }

 private:
  void write(LogLevel level, fmt::string_view format, fmt::format_args arguments) const noexcept;

  std::string device_;
  Sink sink_;
};

}  // namespace barehca
