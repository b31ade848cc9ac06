#include "lib/ethdev/memory_map.hpp"

#include <rte_mbuf.h>

#include <algorithm>

#include "lib/base/fail.hpp"
#include "lib/ethdev/log.hpp"

namespace barehca::ethdev {
namespace {

/// When a pool is ready its objects are not yet, so this is all that there is to go by.
bool may_hold_mbufs(const rte_mempool& pool) {
  return pool.private_data_size >= sizeof(rte_pktmbuf_pool_private) && pool.elt_size >= sizeof(rte_mbuf);
}

/// A pool has a chunk for each run of pages that is physically contiguous. Neighbours become one range.
std::vector<Range> ranges_of(rte_mempool* pool) {
  std::vector<Range> ranges;
  const rte_mempool_memhdr* chunk = nullptr;
  STAILQ_FOREACH(chunk, &pool->mem_list, next) {
    if (!ranges.empty() && ranges.back().start + ranges.back().bytes == address_of(chunk->addr)) {
      ranges.back().bytes += chunk->len;
    } else {
      ranges.push_back({.start = address_of(chunk->addr), .bytes = chunk->len, .pool = pool});
    }
  }
  return ranges;
}

}  // namespace

MemoryMap::MemoryMap(ProtectionDomain& domain, std::string name) : domain_{domain}, name_{std::move(name)} {
  if (rte_mempool_event_callback_register(on_event, this) != 0) {
    fail(std::errc::not_enough_memory, "cannot follow the making and freeing of mempools; free some memory");
  }
  rte_mempool_walk(
      [](rte_mempool* pool, void* self) {
        if (pool->populated_size >= pool->size) on_event(RTE_MEMPOOL_EVENT_READY, pool, self);
      },
      this);
}

MemoryMap::~MemoryMap() { rte_mempool_event_callback_unregister(on_event, this); }

/// Either all of them, or none.
void MemoryMap::add_nodes(const std::vector<Range>& ranges) {
  std::list<Node> added;
  for (Range range : ranges) {
    MemoryRegion region = domain_.register_memory(reinterpret_cast<void*>(range.start), range.bytes);
    range.key = region.slice(0, 0).key;
    added.emplace_back(range, std::move(region));
  }
  for (Node& node : added) {
    node.next = first_.load();
    first_ = &node;
  }
  nodes_.splice(nodes_.end(), added);
}

void MemoryMap::remove_nodes(auto matches) {
  const std::scoped_lock lock{mutex_};
  std::atomic<Node*>* link = &first_;
  while (Node* const node = *link) {
    if (matches(node->range)) {
      *link = node->next.load();
      node->region = {};
    } else {
      link = &node->next;
    }
  }
}

void MemoryMap::add(rte_mempool* pool) {
  const std::scoped_lock lock{mutex_};
  const auto is_of_pool = [&](const Node& node) { return node.region && node.range.pool == pool; };
  if (std::ranges::none_of(nodes_, is_of_pool)) add_nodes(ranges_of(pool));
}

void MemoryMap::add(void* memory, u64 bytes) {
  const std::scoped_lock lock{mutex_};
  add_nodes({{.start = address_of(memory), .bytes = bytes}});
}

void MemoryMap::remove(void* memory) {
  remove_nodes(
      [&](const Range& range) { return range.pool == nullptr && range.start == address_of(memory); });
}

void MemoryMap::on_event(rte_mempool_event event, rte_mempool* pool, void* self) noexcept {
  auto& map = *static_cast<MemoryMap*>(self);
  try {
    if (event == RTE_MEMPOOL_EVENT_DESTROY) {
      map.remove_nodes([&](const Range& range) { return range.pool == pool; });
    } else if (may_hold_mbufs(*pool)) {
      map.add(pool);
    }
  } catch (const std::exception& error) {
    log(LogLevel::warning, map.name_,
        fmt::format("frames from the mempool {} cannot be sent: {}", printable(pool->name), error.what()));
  }
}

}  // namespace barehca::ethdev
