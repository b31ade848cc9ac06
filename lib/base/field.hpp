// Declares each field of a big-endian hardware block once, as a manual does:
//
//   struct Cqe {
//     static constexpr u32 size = 32;
//     Field<Cqe> qpn{"qpn", 0x00, 23, 0};  // byte offset of the word, high bit, low bit
//     Field<Cqe, bool> card_owns{"card_owns", 0x1c, 7, 7};
//   };
//   inline constexpr Cqe cqe;
//
// A block's only non-static members are its fields, which is what lets fields_of() list them.
#pragma once

#include <array>
#include <cassert>
#include <stdexcept>
#include <string>

#include "lib/base/bytes.hpp"

namespace barehca {

/// Where a field lies. A high bit above 31 makes it part of a 64-bit word.
struct FieldInfo {
  const char* name;
  u16 offset;
  u8 high;
  u8 low;

  [[nodiscard]] constexpr bool wide() const { return high > 31; }
  [[nodiscard]] constexpr u64 max() const { return ~u64{0} >> (63 - high + low); }
  [[nodiscard]] constexpr u64 mask() const { return max() << low; }

  [[nodiscard]] u64 read_bits(const u8* block) const {
    const u64 word = wide() ? load_be<u64>(block + offset) : load_be<u32>(block + offset);
    return word >> low & max();
  }

  void write_bits(u8* block, u64 value) const {
    assert(value <= max());
    const u64 bits = value << low & mask();
    if (wide()) {
      store_be<u64>(block + offset, (load_be<u64>(block + offset) & ~mask()) | bits);
    } else {
      store_be<u32>(block + offset, static_cast<u32>((load_be<u32>(block + offset) & ~mask()) | bits));
    }
  }
};

template <class Block, class T = u32>
struct Field : FieldInfo {
  /// A constant field that does not fit its block fails the build.
  constexpr Field(const char* field_name, u16 at, u8 high_bit, u8 low_bit)
      : FieldInfo{field_name, at, high_bit, low_bit} {
    if (at % 4 != 0 || at + (wide() ? 8U : 4U) > Block::size || high > 63 || low > high) {
      throw std::out_of_range{"field outside its block"};
    }
  }

  [[nodiscard]] T read(const u8* block) const { return static_cast<T>(read_bits(block)); }
  void write(u8* block, T value) const { write_bits(block, static_cast<u64>(value)); }

  /// `value` in its place within the host-order word, for building a word that is stored once.
  [[nodiscard]] constexpr u64 place(T value) const { return static_cast<u64>(value) << low; }
};

/// Every field of a block, in the order declared.
template <class Block>
std::span<const FieldInfo> fields_of() {
  static const auto fields = std::bit_cast<std::array<FieldInfo, sizeof(Block) / sizeof(FieldInfo)>>(Block{});
  return fields;
}

/// "name=0x1 other=0x20" for the fields of `block` that are not zero.
std::string describe_fields(std::span<const FieldInfo> fields, const u8* block);

/// A private copy of one block, all zero to begin with. It accepts only that block's fields.
template <class Block>
struct Image {
  alignas(8) std::array<u8, Block::size> bytes{};

  static Image from(const u8* source) {
    Image image;
    std::memcpy(image.bytes.data(), source, Block::size);
    return image;
  }

  void copy_to(u8* target) const { std::memcpy(target, bytes.data(), Block::size); }

  template <class T>
  [[nodiscard]] T get(const Field<Block, T>& field) const {
    return field.read(bytes.data());
  }

  template <class T>
  Image& set(const Field<Block, T>& field, std::type_identity_t<T> value) {
    field.write(bytes.data(), value);
    return *this;
  }

  /// A block that is embedded in this one.
  template <class Part>
  [[nodiscard]] Image<Part> part(u32 offset) const {
    assert(offset + Part::size <= Block::size);
    return Image<Part>::from(bytes.data() + offset);
  }

  template <class Part>
  Image& set_part(u32 offset, const Image<Part>& value) {
    assert(offset + Part::size <= Block::size);
    value.copy_to(bytes.data() + offset);
    return *this;
  }

  [[nodiscard]] std::string describe() const { return describe_fields(fields_of<Block>(), bytes.data()); }
};

}  // namespace barehca
