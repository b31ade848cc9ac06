#include "apps/barehca/setup/binding.hpp"

#include <fcntl.h>
#include <net/if.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <cstring>

#include "lib/base/descriptor.hpp"
#include "lib/base/fail.hpp"
#include "lib/base/text.hpp"
#include "lib/pci/vfio/diagnosis.hpp"

namespace barehca::cli::setup {
namespace {

using pci::FunctionInfo;
using pci::Host;

constexpr const char* vfio_driver = "vfio-pci";
constexpr std::string_view vfio_driver_folder = "/sys/bus/pci/drivers/vfio-pci";

std::string override_file(const FunctionInfo& function) {
  return Host::folder_of(function.address) + "/driver_override";
}

std::string driver_now(const Host& host, const FunctionInfo& function) {
  return host.find(function.address).value_or(FunctionInfo{}).driver;
}

bool is_up(const Host& host, const std::string& interface_folder) {
  const std::string flags = host.read_line(interface_folder + "/flags");
  return flags.starts_with("0x") && (parse_number<u32>(flags.substr(2), 16).value_or(0) & IFF_UP) != 0;
}

/// The files in /dev through which programs use the card under its present driver.
std::vector<std::string> nodes_of(const Host& host, const FunctionInfo& function) {
  if (pci::vfio::is_vfio_driver(function.driver) && function.iommu_group) {
    return {host.vfio_node(std::to_string(*function.iommu_group))};
  }
  std::vector<std::string> nodes;
  for (const char* kind : {"/infiniband_verbs", "/infiniband_mad"}) {
    for (const std::string& name : host.names_in(Host::folder_of(function.address) + kind)) {
      nodes.push_back(host.path("/dev/infiniband/" + name));
    }
  }
  return nodes;
}

void write_line(const Host& host, const std::string& file, const std::string& text) {
  const std::string line = text + '\n';
  const Descriptor attribute{::open(host.path(file).c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC)};
  if (attribute && ::write(attribute.get(), line.data(), line.size()) >= 0) return;
  const int error = errno;
  pci::vfio::fail_step(file, fmt::format("writing \"{}\"", text), error);
}

/// With the program that the kernel itself would run. Whether a driver then takes the card tells the outcome.
void load_module(const Host& host, std::string module, bool unless_blacklisted) {
  std::string modprobe = host.read_line("/proc/sys/kernel/modprobe");
  std::string options = unless_blacklisted ? "-qb" : "-q";
  const std::array<char*, 4> arguments{modprobe.data(), options.data(), module.data()};
  pid_t child = 0;
  if (::posix_spawn(&child, modprobe.c_str(), nullptr, nullptr, arguments.data(), environ) == 0) {
    ::waitpid(child, nullptr, 0);
  }
}

/// Afterwards only the driver called `only` may take the card; any may, if that is empty.
void release(const Host& host, const FunctionInfo& function, const std::string& only) {
  write_line(host, override_file(function), only);
  if (driver_now(host, function).empty()) return;
  write_line(host, Host::folder_of(function.address) + "/driver/unbind", function.address.text());
}

/// Returns the driver that has the card afterwards.
std::string offer_to_drivers(const Host& host, const FunctionInfo& function) {
  write_line(host, "/sys/bus/pci/drivers_probe", function.address.text());
  return driver_now(host, function);
}

}  // namespace

std::vector<std::string> uses_of(const Host& host, const FunctionInfo& function) {
  const std::string folder = Host::folder_of(function.address);
  std::vector<std::string> uses;
  for (const std::string& interface : host.names_in(folder + "/net")) {
    if (is_up(host, fmt::format("{}/net/{}", folder, interface)))
      uses.push_back(printable(interface) + " is up");
  }
  for (const std::string& node : nodes_of(host, function)) {
    if (const auto holder = host.holder_of(node)) {
      uses.push_back(fmt::format("process {} ({}) has {} open", holder->pid, printable(holder->name), node));
    }
  }
  for (const std::string& name : host.names_in(folder)) {
    if (name.starts_with("host")) uses.push_back(fmt::format("it carries the disks of SCSI {}", name));
    if (name == "virtfn0") uses.emplace_back("it has virtual functions");
  }
  return uses;
}

void require_right_to_bind(const Host& host, const FunctionInfo& function) {
  if (::faccessat(AT_FDCWD, host.path(override_file(function)).c_str(), W_OK, AT_EACCESS) == 0) return;
  const int error = errno;
  fail(static_cast<std::errc>(error), "cannot change the driver of {}: {}; run this as root{}",
       function.address.text(), std::strerror(error), error == EROFS ? ", outside any container" : "");
}

void give_to_vfio(const Host& host, const FunctionInfo& function) {
  if (!host.has(vfio_driver_folder)) load_module(host, vfio_driver, false);
  if (!host.has(vfio_driver_folder)) {
    fail(std::errc::no_such_device, "the kernel has no vfio-pci driver; `modprobe vfio-pci` will say why");
  }
  const std::string former_override = host.read_line(override_file(function));
  release(host, function, vfio_driver);
  if (offer_to_drivers(host, function) == vfio_driver) return;

  write_line(host, override_file(function), former_override == "(null)" ? "" : former_override);
  if (!function.driver.empty()) offer_to_drivers(host, function);
  const std::string driver = driver_now(host, function);
  fail(std::errc::io_error,
       "vfio-pci did not take {}, which is left with {}; the kernel's log (dmesg) may say why",
       function.address.text(), driver.empty() ? "no driver" : printable(driver));
}

void give_to_kernel(const Host& host, const FunctionInfo& function) {
  release(host, function, "");
  load_module(host, host.read_line(Host::folder_of(function.address) + "/modalias"), true);
  if (!pci::vfio::is_vfio_driver(offer_to_drivers(host, function))) return;
  fail(
      std::errc::device_or_resource_busy,
      "vfio-pci took {} again, as it was given its PCI id; take that out of the module's ids= option, or run "
      "`echo {:04x} {:04x} >{}/remove_id`",
      function.address.text(), function.id.vendor, function.id.device, vfio_driver_folder);
}

}  // namespace barehca::cli::setup
