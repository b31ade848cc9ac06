// For test programs that run in the lab's guest.
#pragma once

#include <chrono>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace barehca::lab {

/// For any one wait. It only ends a hang.
constexpr std::chrono::seconds patience{120};

/// The PCI address of one of the lab's cards.
inline std::string lab_card(unsigned index) {
  const std::string variable = "LAB_CARD" + std::to_string(index);
  const char* address = std::getenv(variable.c_str());
  if (address == nullptr) throw std::runtime_error{variable + " is not set; run this under tools/lab"};
  return address;
}

}  // namespace barehca::lab
