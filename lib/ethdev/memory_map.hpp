#pragma once

#include <rte_mempool.h>

#include <atomic>
#include <barehca/protection_domain.hpp>
#include <list>
#include <mutex>
#include <string>
#include <vector>

#include "lib/base/bytes.hpp"
#include "lib/base/immovable.hpp"

namespace barehca::ethdev {

inline u64 address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

/// Memory that the card may reach by one key.
struct Range {
  u64 start = 0;
  u64 bytes = 0;
  Key key{};
  rte_mempool* pool = nullptr;  ///< Null for what the program mapped itself.

  [[nodiscard]] bool holds(u64 address) const noexcept { return address - start < bytes; }
};

/// Registers every mempool of the process, also those made later, since a frame to send may be from any.
/// DPDK tells it of a pool that is about to be freed, and the card loses access then.
class MemoryMap : Immovable {
 public:
  /// Pools that cannot be registered are logged under `name`.
  MemoryMap(ProtectionDomain& domain, std::string name);
  ~MemoryMap();

  /// Does nothing if the pool is registered already, and throws if it cannot be.
  void add(rte_mempool* pool);

  /// For rte_dev_dma_map() and rte_dev_dma_unmap().
  void add(void* memory, u64 bytes);
  void remove(void* memory);

  /// Empty if none has all those bytes. It takes no lock.
  [[nodiscard]] Range find(u64 address, u64 bytes = 1) const noexcept {
    for (const Node* node = first_; node != nullptr; node = node->next) {
      const Range& range = node->range;
      if (range.holds(address) && range.holds(address + bytes - 1)) return range;
    }
    return {};
  }

 private:
  struct Node {
    Range range;
    MemoryRegion region;
    std::atomic<Node*> next;
  };

  static void on_event(rte_mempool_event event, rte_mempool* pool, void* self) noexcept;
  void add_nodes(const std::vector<Range>& ranges);
  void remove_nodes(auto matches);

  ProtectionDomain& domain_;
  const std::string name_;
  std::mutex mutex_;
  std::atomic<Node*> first_ = nullptr;
  std::list<Node> nodes_;  // those that were unlinked too, as a burst may still be passing through one
};

}  // namespace barehca::ethdev
