#include "lib/pci/vfio/diagnosis.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include "lib/base/fail.hpp"

namespace barehca::pci::vfio {
namespace {

std::string bind_command(Address address) {
  return fmt::format("`modprobe vfio-pci && dpdk-devbind.py --bind=vfio-pci {}`", address.text());
}

/// The kernel shares a group between VFIO and bridges, unbound functions and pci-stub.
bool blocks_group(const FunctionInfo& member) {
  return !member.is_bridge && !member.driver.empty() && member.driver != "pci-stub" &&
         !is_vfio_driver(member.driver);
}

[[noreturn]] void fail_as_held(const Host& host, Address address, const std::string& node) {
  if (const auto holder = host.holder_of(node)) {
    fail(std::errc::device_or_resource_busy,
         "{} is in use by process {} ({}); VFIO gives a card to one process, so stop that one first",
         address.text(), holder->pid, printable(holder->name));
  }
  fail(std::errc::device_or_resource_busy,
       "{} is in use by another process; find it with `fuser {}` as root, and stop it", address.text(), node);
}

u64 kib(u64 bytes) { return divide_up(bytes, 1024); }

}  // namespace

bool is_vfio_driver(std::string_view driver) { return driver == "vfio-pci" || driver.ends_with("_vfio_pci"); }

void require_ready(const Host& host, const FunctionInfo& function) {
  const std::string name = function.address.text();
  if (!function.iommu_group) {
    fail(std::errc::not_supported,
         "{} is not behind an IOMMU; enable VT-d or AMD-Vi in the firmware set-up and, on Intel, boot with "
         "intel_iommu=on",
         name);
  }
  if (function.driver.empty()) {
    fail(std::errc::no_such_device, "{} is bound to no driver; as root, run {}", name,
         bind_command(function.address));
  }
  if (!is_vfio_driver(function.driver)) {
    fail(std::errc::device_or_resource_busy, "{} is bound to {}, not to vfio-pci; as root, run {}", name,
         printable(function.driver), bind_command(function.address));
  }
  for (const FunctionInfo& member : host.group_members(*function.iommu_group)) {
    if (!blocks_group(member)) continue;
    fail(
        std::errc::device_or_resource_busy,
        "{} shares IOMMU group {} with {}, which is bound to {}; bind that to vfio-pci too, or move the card "
        "to another slot",
        name, *function.iommu_group, member.address.text(), printable(member.driver));
  }
}

void fail_to_open(const Host& host, Address address, const std::string& node, int error) {
  if (error == EBUSY) fail_as_held(host, address, node);
  if (error == EACCES || error == EPERM) {
    fail(std::errc::permission_denied,
         "{}: no permission to open {}; run as root, or have root run `chown {} {}`", address.text(), node,
         ::geteuid(), node);
  }
  if (error == ENOENT) {
    fail(std::errc::no_such_device,
         "{}: {} does not exist; run `modprobe vfio-pci` as root, or pass /dev/vfio into this container",
         address.text(), node);
  }
  fail_step(address.text(), "opening " + node, error);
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
      fail(std::errc::not_enough_memory,
           "{}: the locked-memory limit is {} KiB and at least {} KiB is needed; raise it with `ulimit -l "
           "unlimited`, memlock in /etc/security/limits.conf or a service's LimitMEMLOCK=",
           name, limit.rlim_cur / 1024, kib(needed));
    }
  }
  fail_step(name, fmt::format("mapping {} KiB for DMA", kib(bytes)), error);
}

void fail_step(std::string_view name, std::string_view step, int error) {
  fail(static_cast<std::errc>(error), "{}: {} failed: {}; the kernel's log (dmesg) may say why", name, step,
       std::generic_category().message(error));
}

}  // namespace barehca::pci::vfio
