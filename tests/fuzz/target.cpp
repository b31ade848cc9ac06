#include "tests/fuzz/target.hpp"

#include <barehca/device.hpp>
#include <stdexcept>

#include "lib/base/fail.hpp"

namespace barehca::fuzz {
namespace {

const std::vector<std::string>& profiles() {
  static const std::vector<std::string> names = list_models();
  return names;
}

}  // namespace

void require(bool holds, std::string_view promise) {
  if (!holds) throw std::logic_error{"broken promise: " + std::string{promise}};
}

void require_printable(std::string_view message) {
  const auto is_control = [](unsigned char c) { return c < ' ' || c == '\x7f'; };
  if (message.empty() || std::ranges::any_of(message, is_control))
    require(false, "an error is one line of text, unlike: " + printable(message));
}

void require_no_broken_rule(const Model& model) {
  const std::vector<std::string> broken = model.broken_rules();
  if (!broken.empty()) require(false, "no input makes the driver break a rule: " + broken.front());
}

u8 profile_count() { return static_cast<u8>(profiles().size()); }

const std::string& profile_for(u8 choice) { return profiles()[choice % profile_count()]; }

}  // namespace barehca::fuzz
