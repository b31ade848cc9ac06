// A context table in ICM, backed by host memory only where entries are in use.
#pragma once

#include <map>

#include "drivers/common/firmware/firmware.hpp"
#include "drivers/common/firmware/lent_pages.hpp"
#include "drivers/common/tables/table_layout.hpp"

namespace barehca::common {

/// Safe from any thread. It outlives its holds.
class IcmTable : Immovable {
 public:
  /// The first `reserved` entries are the firmware's, and stay backed.
  IcmTable(Firmware& firmware, const Table& table, u64 reserved, u64 chunk_bytes = largest_block_bytes);

  /// Keeps `count` entries backed while it lives. Declare it before the state that uses them.
  class Hold : Immovable {
   public:
    Hold(IcmTable& table, u64 first, u64 count = 1);
    ~Hold();

   private:
    IcmTable& table_;
    u64 first_chunk_;
    u64 end_chunk_;
  };

  /// The host memory behind a held entry, to the end of its chunk. Only translation entries and doorbell
  /// records may be touched: the rest is the card's.
  Bytes memory_at(u64 index);

 private:
  struct Chunk {
    Chunk(Firmware& firmware, u64 address, u64 bytes);

    std::unique_ptr<memory::Buffer> pages;
    Entered mapped;
    u64 holds = 0;
  };

  void acquire(u64 chunk);
  void release(u64 first_chunk, u64 end_chunk) noexcept;

  Firmware& firmware_;
  Table table_;
  u64 chunk_bytes_;
  std::mutex mutex_;
  std::map<u64, Chunk> chunks_;
  Hold reserved_;
};

}  // namespace barehca::common
