// Memory for rings and for doorbell records.
#pragma once

#include <map>

#include "drivers/common/objects/core.hpp"

namespace barehca::mlx4 {

/// Zeroed, with translation entries of its own.
class RingMemory {
 public:
  RingMemory(common::Core& core, u64 bytes)
      : buffer_{core.firmware.dma().allocate(bytes)}, pages_{core.translation, common::ring_spec(*buffer_)} {}

  [[nodiscard]] u8* data() const noexcept { return buffer_->data(); }

  /// Names it in a context.
  template <class Context>
  void put_into(const Context& fields, Image<Context>& context) const {
    context.set(fields.log_page_4k, pages_.log_page_4k()).set(fields.mtt_offset, pages_.offset());
  }

 private:
  std::unique_ptr<memory::Buffer> buffer_;
  common::PageTable pages_;
};

/// Each record gets a cache line, so that threads on their own queues share none. Safe from any thread.
class RecordPool : Immovable {
 public:
  explicit RecordPool(common::Core& core);

  /// Starts at zero.
  class Record : Immovable {
   public:
    explicit Record(RecordPool& pool);

    [[nodiscard]] u8* data() const noexcept { return page_->data() + offset(); }
    [[nodiscard]] u64 iova() const noexcept { return value_of(page_->iova() + offset()); }

   private:
    [[nodiscard]] u64 offset() const noexcept {
      return lease_.index() * common::cache_line_bytes % memory::page_size;
    }

    common::NumberPool::Lease lease_;
    std::shared_ptr<memory::Buffer> page_;
  };

 private:
  memory::DmaSpace& dma_;
  common::NumberPool lines_;
  std::mutex mutex_;
  std::map<u64, std::weak_ptr<memory::Buffer>> pages_;
};

}  // namespace barehca::mlx4
