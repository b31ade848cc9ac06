#include "lib/pci/vfio/attachment.hpp"

#include <algorithm>
#include <list>

#include "lib/base/fail.hpp"
#include "lib/pci/eal.hpp"

namespace barehca::pci::vfio {
namespace {

struct Registry {
  std::mutex mutex;  // also keeps our calls into EAL's VFIO code, which has no lock, apart
  std::list<const Attachment*> attachments;

  template <class Predicate>
  const Attachment* find(Predicate matches) const {
    const auto found = std::ranges::find_if(attachments, matches);
    return found == attachments.end() ? nullptr : *found;
  }
};

/// Never destroyed, because a program may keep a device in a static object of its own.
Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

}  // namespace

Attachment::Attachment(const Host& host, const FunctionInfo& function)
    : address_{function.address}, group_{*function.iommu_group} {
  std::list<const Attachment*> entry{this};  // made first, so that nothing can fail after attach()
  const std::scoped_lock lock{registry().mutex};
  if (registry().find([&](const Attachment* other) { return other->address_ == address_; }) != nullptr) {
    fail(std::errc::device_or_resource_busy,
         "{} is already open in this process; share that device, or close it", address_.text());
  }
  choose_container(host, function);
  device_ = container_->attach(function);
  registry().attachments.splice(registry().attachments.end(), entry);
}

Attachment::~Attachment() {
  const std::scoped_lock lock{registry().mutex};
  registry().attachments.remove(this);
  container_->detach(address_, device_);
  container_.reset();  // the group must be closed before the next open looks at it
}

void Attachment::choose_container(const Host& host, const FunctionInfo& function) {
  const auto eal_container = eal::is_running() ? eal::vfio_container() : std::nullopt;
  const Attachment* partner =
      registry().find([&](const Attachment* other) { return other->group_ == group_; });
  if (partner == nullptr && eal_container)
    partner = registry().find([](const Attachment* other) { return other->in_eal_; });

  if (partner != nullptr) {
    container_ = partner->container_;
    in_eal_ = partner->in_eal_;
  } else if (eal_container) {
    container_ = borrow_eal_container(host, *eal_container);
    in_eal_ = true;
  } else {
    container_ = open_group_container(host, function);
  }
}

}  // namespace barehca::pci::vfio
