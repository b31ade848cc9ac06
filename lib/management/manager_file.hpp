#pragma once

#include <string>

#include "lib/base/descriptor.hpp"

namespace barehca::management {

/// A file that a program opens with its own open(), and of which we can tell whether it is open.
/// It is a pipe of which we keep only the writing end, so whoever opens it is its only reader.
class ManagerFile {
 public:
  ManagerFile();

  [[nodiscard]] std::string path() const;
  [[nodiscard]] bool is_open() const noexcept;

 private:
  Descriptor writer_;
};

}  // namespace barehca::management
