#include "lib/agent/local_queries.hpp"
#include "lib/verbs/checks.hpp"
#include "lib/verbs/device_object.hpp"

namespace barehca {

using detail::object_of;

PortInfo Port::info() const { return object_of(*this).loop.agent().monitor(number_).refresh().info; }

Gid Port::gid(std::uint32_t index) const {
  auto& device = object_of(*this);
  verbs::check_index("the GID index", index, device.info.limits.gids);
  const u64 prefix = device.loop.agent().monitor(number_).refresh().gid_prefix;
  return agent::make_gid(prefix, agent::query_guid(*device.adapter, number_, index));
}

std::uint16_t Port::pkey(std::uint32_t index) const try {
  auto& device = object_of(*this);
  verbs::check_index("the P_Key index", index, device.info.limits.pkeys);
  return agent::query_pkeys(*device.adapter, number_, index + 1).back();
} catch (const std::bad_alloc&) {
  fail_out_of_memory("reading a P_Key");
}

PortCounters Port::counters() const { return agent::query_counters(*object_of(*this).adapter, number_); }

void Port::clear_counters() { agent::clear_counters(*object_of(*this).adapter, number_); }

void Port::wait_active(Timeout timeout) const {
  auto& device = object_of(*this);
  PortState state{};
  const auto active = [&] {
    state = info().state;
    return state == PortState::active;
  };
  if (device.wait_until(active, timeout)) return;

  if (state == PortState::down) {
    fail(std::errc::timed_out,
         "{}: port {} is down: no cable, or nothing running at its far end; check the cable, and start the "
         "peer",
         device.info.name, number_);
  }
  fail(std::errc::timed_out,
       "{}: port {} has a link but stays in state {}: no subnet manager has set it up; {}", device.info.name,
       number_, describe(state),
       device.options.subnet_manager
           ? "run opensm on the fabric, as the built-in one serves only one cable or switch"
           : "run opensm on the fabric, or switch the built-in one on");
}

}  // namespace barehca
