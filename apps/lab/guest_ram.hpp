#pragma once

#include <sys/types.h>

#include <map>
#include <vector>

#include "lib/base/bytes.hpp"
#include "lib/base/descriptor.hpp"
#include "lib/base/immovable.hpp"

namespace barehca::lab {

/// A run of guest-physical memory, and the file in which QEMU keeps it.
struct RamRange {
  u64 address;
  u64 bytes;
  u64 file_offset;
  Descriptor file;
};

/// The guest's memory, mapped into this process.
class GuestRam : Immovable {
 public:
  ~GuestRam();

  void replace(const std::vector<RamRange>& ranges);

  /// Null unless all of it lies in one range.
  [[nodiscard]] u8* find(u64 address, u64 bytes) const;

  /// One aligned load, since the guest may be changing the word. Zero outside memory.
  [[nodiscard]] u64 read_word(u64 address) const;

 private:
  struct Window {
    u64 address;
    Bytes memory;
  };

  Bytes map_file(const Descriptor& file);

  std::vector<Window> windows_;
  std::map<ino_t, Bytes> files_;  // QEMU sends the same file hundreds of times
};

}  // namespace barehca::lab
