#include "drivers/mlx4/ring_memory.hpp"

namespace barehca::mlx4 {

RecordPool::RecordPool(common::Core& core)
    : dma_{core.firmware.dma()},
      lines_{{"doorbell records", "destroy a queue", 0, std::bit_ceil(core.counts.queues())}} {}

RecordPool::Record::Record(RecordPool& pool) : lease_{pool.lines_} {
  const std::scoped_lock lock{pool.mutex_};
  std::weak_ptr<memory::Buffer>& known =
      pool.pages_[lease_.index() * common::cache_line_bytes / memory::page_size];
  page_ = known.lock();
  if (!page_) known = page_ = pool.dma_.allocate(memory::page_size);
  store_once<u64>(data(), 0);
}

}  // namespace barehca::mlx4
