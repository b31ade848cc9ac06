// The ports that this process's ids are bound to.
#pragma once

#include <map>
#include <vector>

#include "lib/compat/rdmacm/id.hpp"

namespace barehca::rdmacm {

/// Under the host's lock.
class Bindings {
 public:
  explicit Bindings(const Directory& directory) : directory_{directory} {}

  /// Port 0 takes a free one. Gives the place with its port.
  Place bind(Id& id, Place place);
  void unbind(const Id& id);

  /// Ids that reuse an address may be bound to it together, but a listener must have it alone.
  void require_alone(const Id& id) const;

  [[nodiscard]] std::vector<Id*> listeners(std::uint64_t service) const;

 private:
  [[nodiscard]] std::vector<Id*> bound_to(std::uint64_t service) const;
  [[nodiscard]] bool is_free(const Id& id, const Place& place, bool may_share) const;
  [[nodiscard]] std::uint16_t free_port(rdma_port_space space) const;

  const Directory& directory_;
  std::multimap<std::uint64_t, Id*> ids_;  ///< By service id.
};

}  // namespace barehca::rdmacm
