#include "lib/ethdev/arguments.hpp"

#include <algorithm>
#include <cstdlib>

#include "lib/base/fail.hpp"
#include "lib/base/text.hpp"

namespace barehca::ethdev {
namespace {

/// Where models go that are plugged into nothing else.
constexpr std::string_view shared_fabric = ",switch=dpdk";

std::string key_of(std::string_view item) { return lower_case(trimmed(item.substr(0, item.find('=')))); }

std::string_view value_in(std::string_view item) {
  const auto equals = item.find('=');
  return equals == std::string_view::npos ? "" : trimmed(item.substr(equals + 1));
}

/// Brackets are DPDK's way to keep commas within a value.
std::string_view without_brackets(std::string_view text) {
  return text.starts_with('[') && text.ends_with(']') ? trimmed(text.substr(1, text.size() - 2)) : text;
}

bool is_model(std::string_view device) {
  if (device.starts_with('[')) device.remove_prefix(1);
  return lower_case(trimmed(device.substr(0, device.find(':')))) == "model";
}

bool is_plugged_in(std::string_view model) {
  return std::ranges::any_of(split(model, ','), [](std::string_view option) {
    const std::string key = key_of(option);
    return key == "cable" || key == "switch" || key == "fabric";
  });
}

std::string device_to_open(std::string_view given) {
  std::string device{without_brackets(given)};
  const char* const preset = ::secure_getenv("BAREHCA_DEVICE");
  if (device.empty() && preset != nullptr) device = trimmed(preset);
  if (is_model(device) && !is_plugged_in(device)) device += shared_fabric;
  return device;
}

u8 parse_port(std::string_view text) {
  const auto number = parse_number<u8>(text);
  if (number.value_or(0) == 0) {
    fail(std::errc::invalid_argument, "\"{}\" is not a port's number; they begin at 1", printable(text));
  }
  return *number;
}

template <class T>
void set_once(std::optional<T>& setting, std::string_view key, T value) {
  if (setting) fail(std::errc::invalid_argument, "{}= is given twice; keep one", key);
  setting = std::move(value);
}

}  // namespace

Arguments Arguments::parse(std::string_view text) {
  std::optional<std::string> device;
  std::optional<u8> port;
  for (const std::string_view item : split(text, ',')) {
    if (trimmed(item).empty()) continue;
    const std::string key = key_of(item);
    if (key == "device" && item.find('=') != std::string_view::npos) {
      set_once(device, key, std::string{value_in(item)});
    } else if (key == "port") {
      set_once(port, key, parse_port(value_in(item)));
    } else if (device && is_model(*device)) {
      device->append(",").append(trimmed(item));
    } else {
      fail(std::errc::invalid_argument,
           "\"{}\" is not an argument of net_barehca; give device=DEVICE and port=NUMBER, and a model's "
           "options after its name",
           printable(trimmed(item)));
    }
  }
  return {device_to_open(device.value_or("")), port.value_or(1)};
}

}  // namespace barehca::ethdev
