#pragma once

#include "lib/pci/vfio/container.hpp"

namespace barehca::pci::vfio {

/// This process's hold on one function, in the container that suits it: the one that already holds its
/// IOMMU group, else EAL's if the program has started an EAL, else a new one.
class Attachment : Immovable {
 public:
  Attachment(const Host& host, const FunctionInfo& function);
  ~Attachment();

  [[nodiscard]] int device() const noexcept { return device_; }
  [[nodiscard]] Container& container() const noexcept { return *container_; }

 private:
  void choose_container(const Host& host, const FunctionInfo& function);

  Address address_;
  u32 group_;
  bool in_eal_ = false;
  std::shared_ptr<Container> container_;
  int device_ = -1;
};

}  // namespace barehca::pci::vfio
