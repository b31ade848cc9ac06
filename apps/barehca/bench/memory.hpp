#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "apps/barehca/eal.hpp"

namespace barehca::cli::bench {

/// The message buffers: from an EAL that this starts or, without its arguments, from the kernel.
class Memory {
 public:
  Memory(u64 buffer_bytes, u32 buffers, const std::optional<std::vector<std::string>>& eal_arguments);

  /// Zeroed. It lasts as long as this object.
  Bytes take_buffer(std::optional<int> numa_node);

 private:
  void* map_pages();

  u64 buffer_bytes_;
  std::optional<Eal> eal_;
  std::vector<std::unique_ptr<void, std::function<void(void*)>>> mappings_;
};

}  // namespace barehca::cli::bench
