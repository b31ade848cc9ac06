#include "lib/pci/host.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "lib/base/text.hpp"

namespace barehca::pci {
namespace {

namespace fs = std::filesystem;

constexpr u32 bridge_class = 0x06;

std::string first_line(const fs::path& file) {
  std::string line;
  std::getline(std::ifstream{file}, line);
  return std::string{trimmed(line)};
}

fs::path link_target(const fs::path& link) {
  std::error_code ignored;
  return fs::read_symlink(link, ignored);
}

std::vector<fs::path> entries_of(const fs::path& directory) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry{directory, error}; !error && entry != end(entry);
       entry.increment(error)) {
    entries.push_back(entry->path());
  }
  return entries;
}

template <class T>
std::optional<T> hex_attribute(const fs::path& file) {
  const std::string line = first_line(file);
  return line.starts_with("0x") ? parse_number<T>(line.substr(2), 16) : std::nullopt;
}

std::optional<u32> iommu_group_of(const fs::path& device) {
  // VFIO's no-IOMMU mode makes up a group, which neither translates nor protects.
  if (first_line(device / "iommu_group/name") == "vfio-noiommu") return std::nullopt;
  return parse_number<u32>(link_target(device / "iommu_group").filename().native());
}

}  // namespace

std::optional<FunctionInfo> Host::find(Address address) const {
  const fs::path directory = path(folder_of(address));
  const auto vendor = hex_attribute<u16>(directory / "vendor");
  const auto device = hex_attribute<u16>(directory / "device");
  if (!vendor || !device) return std::nullopt;
  return FunctionInfo{
      .address = address,
      .id = {*vendor, *device},
      .is_bridge = hex_attribute<u32>(directory / "class").value_or(0) >> 16 == bridge_class,
      .driver = link_target(directory / "driver").filename(),
      .iommu_group = iommu_group_of(directory),
      .numa_node = parse_number<u16>(first_line(directory / "numa_node")),  // "-1" for none
  };
}

std::vector<FunctionInfo> Host::functions() const { return functions_in(root_ + "/sys/bus/pci/devices"); }

std::vector<FunctionInfo> Host::group_members(u32 group) const {
  return functions_in(fmt::format("{}/sys/kernel/iommu_groups/{}/devices", root_, group));
}

bool Host::resets_by_bus(Address address) const {
  return read_line(folder_of(address) + "/reset_method") == "bus";
}

std::string Host::vfio_node(std::string_view name) const {
  return fmt::format("{}/dev/vfio/{}", root_, name);
}

std::optional<Process> Host::holder_of(const std::string& file) const {
  for (const fs::path& process : entries_of(root_ + "/proc")) {
    const auto pid = parse_number<u32>(process.filename().native());
    if (!pid) continue;
    for (const fs::path& descriptor : entries_of(process / "fd")) {
      if (link_target(descriptor) == file) return Process{*pid, first_line(process / "comm")};
    }
  }
  return std::nullopt;
}

u64 Host::locked_bytes() const {
  std::ifstream status{root_ + "/proc/self/status"};
  for (std::string word; status >> word;) {
    if (u64 kib = 0; word == "VmLck:" && status >> kib) return kib * 1024;
  }
  return 0;
}

std::string Host::path(std::string_view file) const { return root_ + std::string{file}; }

std::string Host::folder_of(Address address) { return "/sys/bus/pci/devices/" + address.text(); }

bool Host::has(std::string_view file) const {
  std::error_code ignored;
  return fs::exists(path(file), ignored);
}

std::string Host::read_line(std::string_view file) const { return first_line(path(file)); }

std::vector<std::string> Host::names_in(std::string_view folder) const {
  std::vector<std::string> names;
  for (const fs::path& entry : entries_of(path(folder))) names.push_back(entry.filename());
  std::ranges::sort(names);
  return names;
}

std::vector<FunctionInfo> Host::functions_in(const std::string& directory) const {
  std::vector<FunctionInfo> found;
  for (const fs::path& entry : entries_of(directory)) {
    const auto address = Address::parse(entry.filename().native());
    if (auto info = address ? find(*address) : std::nullopt) found.push_back(std::move(*info));
  }
  std::ranges::sort(found, {}, &FunctionInfo::address);
  return found;
}

}  // namespace barehca::pci
