#include "lib/pci/vfio/container.hpp"

#include <fcntl.h>
#include <linux/vfio.h>
#include <sys/ioctl.h>
#include <algorithm>

#include "lib/base/descriptor.hpp"
#include "lib/base/fail.hpp"
#include "lib/pci/eal.hpp"
#include "lib/pci/vfio/diagnosis.hpp"
#include "lib/pci/vfio/info.hpp"

namespace barehca::pci::vfio {
namespace {

std::string group_node(const Host& host, const FunctionInfo& function) {
  return host.vfio_node(std::to_string(*function.iommu_group));
}

Descriptor open_node(const Host& host, Address address, const std::string& node) {
  Descriptor file{::open(node.c_str(), O_RDWR | O_CLOEXEC)};
  if (!file) fail_to_open(host, address, node, errno);
  return file;
}

std::vector<IovaRange> iova_ranges_of(int container, const std::string& name) {
  auto ranges = query_iova_ranges(container);
  if (ranges.empty()) fail_step(name, "reading the IOMMU's address ranges", errno);
  return ranges;
}

class GroupContainer final : public Container {
 public:
  GroupContainer(const Host& host, const FunctionInfo& function)
      : container_{open_node(host, function.address, host.vfio_node("vfio"))},
        group_{open_node(host, function.address, group_node(host, function))} {
    const std::string name = function.address.text();
    join_group(name, *function.iommu_group);
    enable_iommu(name);
    iovas().keep_within(iova_ranges_of(descriptor(), name));
  }

  [[nodiscard]] int descriptor() const noexcept override { return container_.get(); }

  int attach(const FunctionInfo& function) override {
    const std::string name = function.address.text();
    const int device = ::ioctl(group_.get(), VFIO_GROUP_GET_DEVICE_FD, name.c_str());
    if (device < 0) fail_step(name, "opening the VFIO device", errno);
    return device;
  }

  void detach(Address /*address*/, int device) noexcept override { ::close(device); }

 private:
  void join_group(const std::string& name, u32 group) {
    const int container = descriptor();
    if (::ioctl(group_.get(), VFIO_GROUP_SET_CONTAINER, &container) == 0) return;
    if (errno != EPERM) fail_step(name, "adding its IOMMU group to a VFIO container", errno);
    fail(std::errc::device_or_resource_busy,
         "{}: a kernel driver holds part of IOMMU group {}; unbind the other devices listed in "
         "/sys/kernel/iommu_groups/{}/devices",
         name, group, group);
  }

  void enable_iommu(const std::string& name) {
    if (::ioctl(descriptor(), VFIO_SET_IOMMU, VFIO_TYPE1v2_IOMMU) == 0) return;
    if (errno == ENODEV) {
      fail(std::errc::no_such_device,
           "{}: VFIO has no IOMMU back end; run `modprobe vfio_iommu_type1` as root", name);
    }
    if (errno != EPERM) fail_step(name, "turning the IOMMU on", errno);
    fail(std::errc::operation_not_permitted,
         "{}: VFIO refuses an IOMMU without interrupt remapping; enable that in the firmware set-up, or load "
         "vfio_iommu_type1 with allow_unsafe_interrupts=1",
         name);
  }

  Descriptor container_;
  Descriptor group_;
};

class EalContainer final : public Container {
 public:
  EalContainer(Host host, int descriptor) : host_{std::move(host)}, descriptor_{descriptor} {}

  [[nodiscard]] int descriptor() const noexcept override { return descriptor_; }

  int attach(const FunctionInfo& function) override {
    const std::string name = function.address.text();
    if (!eal::is_running()) {
      fail(std::errc::operation_not_permitted,
           "{}: its IOMMU group is in the container of an EAL that has been cleaned up; close the group's "
           "other "
           "devices first",
           name);
    }
    require_available(function);
    held_.reserve(held_.size() + 1);
    const auto attached = eal::attach_device(function.address, *function.iommu_group);
    if (!attached) {
      fail(std::errc::io_error,
           "{}: EAL cannot add it to its VFIO container; see EAL's message, and check that the locked-memory "
           "limit (`ulimit -l`) covers all of EAL's memory",
           name);
    }
    held_.push_back(*attached);
    try {
      const auto ranges = iova_ranges_of(descriptor_, name);
      iovas().keep_within(ranges);
      iovas().exclude(eal::reserved_iovas(std::min(ranges.back().last, Iova{IovaAllocator::limit - 1})));
    } catch (...) {
      detach(function.address, attached->device);
      throw;
    }
    return attached->device;
  }

  void detach(Address address, int device) noexcept override {
    const auto held = std::ranges::find(held_, device, &eal::Attached::device);
    const int group = held->group;
    held_.erase(held);
    if (eal::is_running()) return eal::detach_device(address, device);
    // EAL ended without closing them.
    ::close(device);
    if (std::ranges::count(held_, group, &eal::Attached::group) == 0) ::close(group);
  }

 private:
  /// EAL would only log why it cannot open the group, so try it first. EAL itself may hold it already.
  void require_available(const FunctionInfo& function) const {
    const std::string node = group_node(host_, function);
    if (const Descriptor group{::open(node.c_str(), O_RDWR | O_CLOEXEC)}) return;
    const int error = errno;
    const auto holder = error == EBUSY ? host_.holder_of(node) : std::nullopt;
    if (!holder || holder->pid != static_cast<u32>(::getpid()))
      fail_to_open(host_, function.address, node, error);
  }

  Host host_;
  int descriptor_;
  std::vector<eal::Attached> held_;
};

}  // namespace

std::unique_ptr<Container> open_group_container(const Host& host, const FunctionInfo& function) {
  return std::make_unique<GroupContainer>(host, function);
}

std::unique_ptr<Container> borrow_eal_container(const Host& host, int descriptor) {
  return std::make_unique<EalContainer>(host, descriptor);
}

}  // namespace barehca::pci::vfio
