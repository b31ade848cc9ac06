#include "apps/lab/placement.hpp"

#include <fmt/core.h>

namespace barehca::lab {
namespace {

constexpr u32 first_slot = 4;  // tools/lab has those below for shared folders
constexpr u32 first_intx_line = 20;

/// The slot on the root bus that holds the card or its root port.
u32 slot_of(const Placement& place) { return first_slot + place.index; }
u32 bus_of(const Placement& place) { return place.behind_root_port ? 1 + place.index : 0; }
u32 device_of(const Placement& place) { return place.behind_root_port ? 0 : slot_of(place); }

}  // namespace

RequesterId Placement::requester() const {
  return static_cast<RequesterId>(bus_of(*this) << 8 | device_of(*this) << 3);
}

u32 Placement::intx_line() const { return first_intx_line + slot_of(*this) % max_cards; }

std::string Placement::address() const {
  return fmt::format("0000:{:02x}:{:02x}.0", bus_of(*this), device_of(*this));
}

std::vector<std::string> Placement::qemu_arguments(int socket) const {
  const std::string proxy =
      fmt::format("x-pci-proxy-dev,id=card{},fd={},addr={:x}.0", index, socket, device_of(*this));
  if (!behind_root_port) return {"-device", proxy};
  // With hot-plug left to ACPI the port never reports its link as up, and a bus reset fails.
  return {"-global",
          "ICH9-LPC.acpi-pci-hotplug-with-bridge-support=off",
          "-device",
          fmt::format("pcie-root-port,id=port{},chassis={},addr={:x}.0", index, 1 + index, slot_of(*this)),
          "-device",
          fmt::format("{},bus=port{}", proxy, index)};
}

}  // namespace barehca::lab
