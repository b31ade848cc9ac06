#include "lib/base/field.hpp"

#include <fmt/core.h>

namespace barehca {

std::string describe_fields(std::span<const FieldInfo> fields, const u8* block) {
  std::string text;
  for (const FieldInfo& field : fields) {
    if (const u64 value = field.read_bits(block); value != 0) {
      text += fmt::format("{}{}={:#x}", text.empty() ? "" : " ", field.name, value);
    }
  }
  return text;
}

}  // namespace barehca
