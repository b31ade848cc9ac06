#include "lib/pci/vfio/diagnosis.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include "lib/base/fail.hpp"

namespace barehca::pci::vfio {
namespace {

/// The kernel shares a group between VFIO and bridges, unbound functions and pci-stub.
bool blocks_group(const FunctionInfo& member) {
  return !member.is_bridge && !member.driver.empty() && member.driver != "pci-stub" &&
         !is_vfio_driver(member.driver);
}

Obstacle held(const Host& host, Address address, const std::string& node) {
  if (const auto holder = host.holder_of(node)) {
    return {
        std::errc::device_or_resource_busy,
        fmt::format("{} is in use by process {} ({})", address.text(), holder->pid, printable(holder->name)),
        "VFIO gives a card to one process, so stop that one first, or look into it with `barehca top`"};
  }
  return {std::errc::device_or_resource_busy, fmt::format("{} is in use by another process", address.text()),
          fmt::format("find it with `fuser {}` as root, and stop it", node)};
}

Obstacle failed_step(std::string_view name, std::string_view step, int error) {
  return {static_cast<std::errc>(error),
          fmt::format("{}: {} failed: {}", name, step, std::generic_category().message(error)),
          "the kernel's log (dmesg) may say why"};
}

/// The firmware publishes this table only while VT-d is enabled in its set-up.
bool firmware_offers_vt_d(const Host& host) { return host.has("/sys/firmware/acpi/tables/DMAR"); }

u64 kib(u64 bytes) { return divide_up(bytes, 1024); }

}  // namespace

std::string Obstacle::text() const {
  return fmt::format("{}; {}{}", cause, remedy, command.empty() ? "" : ", as root: `" + command + '`');
}

void Obstacle::raise() const { fail(code, "{}", text()); }

bool is_vfio_driver(std::string_view driver) { return driver == "vfio-pci" || driver.ends_with("_vfio_pci"); }

std::optional<Obstacle> iommu_obstacle(const Host& host, const FunctionInfo& function) {
  if (function.iommu_group) return std::nullopt;
  return Obstacle{
      std::errc::not_supported, fmt::format("{} is not behind an IOMMU", function.address.text()),
      fmt::format("{} intel_iommu=on to the kernel's command line (GRUB_CMDLINE_LINUX in /etc/default/grub, "
                  "then update-grub), and reboot",
                  firmware_offers_vt_d(host)
                      ? "add"
                      : "enable VT-d or AMD-Vi in the firmware set-up; on Intel, also add")};
}

std::optional<Obstacle> binding_obstacle(const FunctionInfo& function) {
  if (is_vfio_driver(function.driver)) return std::nullopt;
  const std::string name = function.address.text();
  const bool unbound = function.driver.empty();
  return Obstacle{unbound ? std::errc::no_such_device : std::errc::device_or_resource_busy,
                  fmt::format("{} is bound to {}", name, unbound ? "no driver" : printable(function.driver)),
                  "hand it to vfio-pci", "barehca bind " + name};
}

std::optional<Obstacle> group_obstacle(const Host& host, const FunctionInfo& function) {
  if (!function.iommu_group) return std::nullopt;
  for (const FunctionInfo& member : host.group_members(*function.iommu_group)) {
    if (member.address == function.address || !blocks_group(member)) continue;
    const std::string sibling = member.address.text();
    return Obstacle{
        std::errc::device_or_resource_busy,
        fmt::format("{} shares IOMMU group {} with {}, which is bound to {}", function.address.text(),
                    *function.iommu_group, sibling, printable(member.driver)),
        "move the card to another slot or, if the machine can do without that device, unbind it",
        fmt::format("echo {} >{}/driver/unbind", sibling, Host::folder_of(member.address))};
  }
  return std::nullopt;
}

std::optional<Obstacle> first_obstacle(const Host& host, const FunctionInfo& function) {
  if (auto obstacle = iommu_obstacle(host, function)) return obstacle;
  if (auto obstacle = binding_obstacle(function)) return obstacle;
  return group_obstacle(host, function);
}

Obstacle node_obstacle(const Host& host, Address address, const std::string& node, int error) {
  if (error == EBUSY) return held(host, address, node);
  if (error == EACCES || error == EPERM) {
    // A container by itself reaches no device, so its node is meant to be open to all.
    const bool container = node == host.vfio_node("vfio");
    return {
        std::errc::permission_denied, fmt::format("{}: no permission to open {}", address.text(), node),
        "grant it to this user",
        container ? "chmod a+rw " + node : fmt::format("chown {0} {1} && chmod u+rw {1}", ::geteuid(), node)};
  }
  if (error == ENOENT) {
    return {std::errc::no_such_device, fmt::format("{}: {} does not exist", address.text(), node),
            "pass /dev/vfio into this container, or load the driver", "modprobe vfio-pci"};
  }
  return failed_step(address.text(), "opening " + node, error);
}

Obstacle locked_memory_obstacle(std::string_view name, u64 limit, u64 needed) {
  return {std::errc::not_enough_memory,
          fmt::format("{}: the locked-memory limit is {} KiB and at least {} KiB is needed", name,
                      limit / 1024, kib(needed)),
          "raise it with `ulimit -l unlimited`, memlock in /etc/security/limits.conf or a service's "
          "LimitMEMLOCK="};
}

void require_ready(const Host& host, const FunctionInfo& function) {
  if (const auto obstacle = first_obstacle(host, function)) obstacle->raise();
}

void fail_to_open(const Host& host, Address address, const std::string& node, int error) {
  node_obstacle(host, address, node, error).raise();
}

void fail_to_map(const Host& host, std::string_view name, u64 bytes, int error) {
  if (error == ENOSPC) {
    fail(
        std::errc::no_space_on_device,
        "{}: the IOMMU's limit on mappings (65535 by default) is reached; register fewer, larger regions, or "
        "raise /sys/module/vfio_iommu_type1/parameters/dma_entry_limit and open the device again",
        name);
  }
  if (error == EFAULT) {
    fail(std::errc::bad_address,
         "{}: the kernel will not pin these {} KiB; use anonymous, shared or hugepage memory, not a mapped "
         "file "
         "or device",
         name, kib(bytes));
  }
  rlimit limit{};
  if (error == ENOMEM && ::getrlimit(RLIMIT_MEMLOCK, &limit) == 0) {
    if (const u64 needed = host.locked_bytes() + bytes; needed > limit.rlim_cur) {
      locked_memory_obstacle(name, limit.rlim_cur, needed).raise();
    }
  }
  fail_step(name, fmt::format("mapping {} KiB for DMA", kib(bytes)), error);
}

void fail_step(std::string_view name, std::string_view step, int error) {
  failed_step(name, step, error).raise();
}

}  // namespace barehca::pci::vfio
