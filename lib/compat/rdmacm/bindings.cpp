#include "lib/compat/rdmacm/bindings.hpp"

#include <algorithm>
#include <random>

namespace barehca::rdmacm {
namespace {

// As in Linux.
constexpr unsigned first_ephemeral_port = 32768;
constexpr unsigned ephemeral_ports = 28232;

bool overlap(const Id& id, const Place& place, const Id& other) {
  if (place.is_gid() || other.source.is_gid()) return true;
  const auto keeps_out_v4 = [](const Id& one, const Place& at) {
    return at.family == AF_INET6 && (one.own_family_only || !at.is_any());
  };
  const bool same_family = place.family == other.source.family;
  if (!same_family && (keeps_out_v4(id, place) || keeps_out_v4(other, other.source))) return false;
  return place.is_any() || other.source.is_any() || place.ip == other.source.ip;
}

}  // namespace

Place Bindings::bind(Id& id, Place place) {
  if (place.port == 0) place.port = free_port(id.ps);
  const std::uint64_t service = service_id(id.ps, place.port);
  require(is_free(id, place, id.reuses_address), EADDRINUSE);
  require(!listeners(service).empty() || !directory_.is_taken(service), EADDRINUSE);
  ids_.emplace(service, &id);
  return place;
}

void Bindings::unbind(const Id& id) {
  const auto [first, last] = ids_.equal_range(service_id(id.ps, id.source.port));
  const auto found = std::find_if(first, last, [&](const auto& entry) { return entry.second == &id; });
  if (found != last) ids_.erase(found);
}

void Bindings::require_alone(const Id& id) const { require(is_free(id, id.source, false), EADDRINUSE); }

std::vector<Id*> Bindings::listeners(std::uint64_t service) const {
  std::vector<Id*> found = bound_to(service);
  std::erase_if(found, [](const Id* id) { return id->stage != Stage::listening; });
  return found;
}

std::vector<Id*> Bindings::bound_to(std::uint64_t service) const {
  std::vector<Id*> found;
  for (auto [next, last] = ids_.equal_range(service); next != last; ++next) found.push_back(next->second);
  return found;
}

bool Bindings::is_free(const Id& id, const Place& place, bool may_share) const {
  return std::ranges::none_of(bound_to(service_id(id.ps, place.port)), [&](const Id* other) {
    const bool shared = may_share && other->reuses_address && other->stage != Stage::listening;
    return other != &id && !shared && overlap(id, place, *other);
  });
}

// At random, since the directory knows of another process's port only once that listens.
std::uint16_t Bindings::free_port(rdma_port_space space) const {
  const unsigned start = std::random_device{}() % ephemeral_ports;
  for (unsigned tried = 0; tried < ephemeral_ports; ++tried) {
    const auto port = static_cast<std::uint16_t>(first_ephemeral_port + (start + tried) % ephemeral_ports);
    const std::uint64_t service = service_id(space, port);
    if (!ids_.contains(service) && !directory_.is_taken(service)) return port;
  }
  refuse(EADDRNOTAVAIL);
}

}  // namespace barehca::rdmacm
