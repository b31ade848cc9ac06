#include "lib/model/mlx4/toggled_register.hpp"

#include "lib/model/mlx4/rules.hpp"

namespace barehca::model::mlx4 {
namespace {

constexpr double chance_of_stale_read = 0.5;

/// A field's bits as a little-endian CPU loads them.
constexpr u32 on_bus(const FieldInfo& field) { return big_endian(static_cast<u32>(field.mask())); }

bool is_control_word(u64 offset, u32 width) { return offset == hcr.go.offset && width == sizeof(u32); }

}  // namespace

u32 ToggledRegister::read(u64 offset, u32 width) {
  const u32 word = register_.read(offset, width);
  if (!is_control_word(offset, width)) return word;
  const bool stale = std::exchange(shows_last_command_, false) && (word & on_bus(hcr.go)) != 0;
  const bool toggle = toggle_ != stale;
  return (stale ? word & ~on_bus(hcr.go) : word) | (toggle ? on_bus(hcr.toggle) : 0);
}

void ToggledRegister::write(u64 offset, u32 width, u32 value) {
  if (is_control_word(offset, width)) {
    const bool toggle = (value & on_bus(hcr.toggle)) != 0;
    if ((value & on_bus(hcr.go)) != 0) {
      if (toggle == toggle_) card_.report(rules.toggle, "posted a command with the bit at {:d}", toggle);
      toggle_ = toggle;
      shows_last_command_ = random_.chance(chance_of_stale_read);
    }
    value &= ~on_bus(hcr.toggle);
  }
  register_.write(offset, width, value);
}

}  // namespace barehca::model::mlx4
