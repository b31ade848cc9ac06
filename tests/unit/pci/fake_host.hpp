// A /sys, /proc and /dev of a test's own making.
#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "lib/base/immovable.hpp"
#include "lib/pci/host.hpp"

namespace barehca::test {

struct FakeDevice {
  std::string address;
  pci::Id id{0x15b3, 0x6274};
  std::string driver = "vfio-pci";
  std::optional<u32> group = 7;
  u32 class_code = 0x0c0600;
  int node = -1;
};

class FakeHost : Immovable {
 public:
  FakeHost() : root_{::testing::TempDir() + "barehca-host-XXXXXX"} {
    if (::mkdtemp(root_.data()) == nullptr) throw std::runtime_error{"cannot make " + root_};
  }
  ~FakeHost() { std::filesystem::remove_all(root_); }

  [[nodiscard]] pci::Host host() const { return pci::Host{root_}; }

  void add(const FakeDevice& device) const {
    const std::string directory = "/sys/bus/pci/devices/" + device.address;
    write(directory + "/vendor", fmt::format("{:#06x}\n", device.id.vendor));
    write(directory + "/device", fmt::format("{:#06x}\n", device.id.device));
    write(directory + "/class", fmt::format("{:#08x}\n", device.class_code));
    write(directory + "/numa_node", fmt::format("{}\n", device.node));
    if (!device.driver.empty()) link(directory + "/driver", "/sys/bus/pci/drivers/" + device.driver);
    if (!device.group) return;
    const std::string group = fmt::format("/sys/kernel/iommu_groups/{}", *device.group);
    link(directory + "/iommu_group", group);
    link(group + "/devices/" + device.address, directory);
  }

  void write(const std::string& file, const std::string& text) const { std::ofstream{prepare(file)} << text; }

  void link(const std::string& file, const std::string& target) const {
    std::filesystem::create_symlink(root_ + target, prepare(file));
  }

 private:
  [[nodiscard]] std::filesystem::path prepare(const std::string& file) const {
    std::filesystem::path path = root_ + file;
    std::filesystem::create_directories(path.parent_path());
    return path;
  }

  std::string root_;
};

}  // namespace barehca::test
