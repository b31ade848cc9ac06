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

  /// A process that has `file` open, among those that this user may inspect.
  [[nodiscard]] std::optional<Process> holder_of(const std::string& file) const;

  /// What counts against this process's locked-memory limit now.
  [[nodiscard]] u64 locked_bytes() const;

  /// Where a file of /sys, /proc or /dev is.
  [[nodiscard]] std::string path(std::string_view file) const;

  /// The function's folder, in the form that path() and the next three take.
  [[nodiscard]] static std::string folder_of(Address address);

  /// What cannot be read is empty: devices and processes come and go while we look.
  [[nodiscard]] bool has(std::string_view file) const;
  [[nodiscard]] std::string read_line(std::string_view file) const;
  [[nodiscard]] std::vector<std::string> names_in(std::string_view folder) const;  ///< Sorted.

 private:
  [[nodiscard]] std::vector<FunctionInfo> functions_in(const std::string& directory) const;

  std::string root_;
};

}  // namespace barehca::pci
