// What /sys and /proc say about PCI functions.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/pci/address.hpp"

namespace barehca::pci {

struct Id {
  u16 vendor = 0;
  u16 device = 0;

  bool operator==(const Id&) const = default;
};

struct FunctionInfo {
  Address address;
  Id id;
  bool is_bridge = false;
  std::string driver;              ///< empty if none is bound
  std::optional<u32> iommu_group;  ///< none without an IOMMU
  std::optional<int> numa_node;
};

struct Process {
  u32 pid = 0;
  std::string name;
};

class Host {
 public:
  /// `root` is put before /sys, /proc and /dev, so that a test can supply a tree of its own.
  explicit Host(std::string root = "") : root_{std::move(root)} {}

  [[nodiscard]] std::optional<FunctionInfo> find(Address address) const;

  /// Both are in address order.
  [[nodiscard]] std::vector<FunctionInfo> functions() const;
  [[nodiscard]] std::vector<FunctionInfo> group_members(u32 group) const;

  /// True if a secondary bus reset is the only reset that the kernel may choose for the function.
  [[nodiscard]] bool resets_by_bus(Address address) const;

  /// The path of /dev/vfio/`name`.
  [[nodiscard]] std::string vfio_node(std::string_view name) const;

  /// A process that has `path` open, among those that this user may inspect.
  [[nodiscard]] std::optional<Process> holder_of(const std::string& path) const;

  /// What counts against this process's locked-memory limit now.
  [[nodiscard]] u64 locked_bytes() const;

 private:
  [[nodiscard]] std::string directory_of(Address address) const;
  [[nodiscard]] std::vector<FunctionInfo> functions_in(const std::string& directory) const;

  std::string root_;
};

}  // namespace barehca::pci
