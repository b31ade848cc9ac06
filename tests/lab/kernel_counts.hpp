// What the guest's kernel says that processes hold.
#pragma once

#include <cstdint>
#include <fstream>
#include <stdexcept>
#include <string>

namespace barehca::lab {

inline std::uint64_t number_after(const std::string& label, const std::string& file) {
  std::ifstream text{file};
  for (std::string word; text >> word;) {
    if (std::uint64_t number = 0; word == label && text >> number) return number;
  }
  throw std::runtime_error{label + " is not in " + file};
}

/// VFIO charges every page that it pins to the process's locked memory.
inline std::uint64_t pinned_bytes() { return number_after("VmLck:", "/proc/self/status") * 1024; }

inline std::uint64_t free_hugepages() { return number_after("HugePages_Free:", "/proc/meminfo"); }

}  // namespace barehca::lab
