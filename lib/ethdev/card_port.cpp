#include "lib/ethdev/card_port.hpp"

#include <rte_pci.h>

#include <algorithm>
#include <mutex>

#include "lib/ethdev/log.hpp"

namespace barehca::ethdev {
namespace {

std::mutex claims_mutex;
std::vector<const CardPort*> claims;

/// A PCI address has a short and a long form.
std::string canonical(const std::string& device) {
  rte_pci_addr address{};
  if (rte_pci_addr_parse(device.c_str(), &address) != 0) return device;
  std::array<char, PCI_PRI_STR_SIZE> text{};
  rte_pci_device_name(&address, text.data(), text.size());
  return text.data();
}

}  // namespace

CardPort::CardPort(const Arguments& arguments, const std::string& name)
    : device_name_{canonical(arguments.device)}, number_{arguments.port} {
  const std::scoped_lock lock{claims_mutex};
  device_ = find_shared();
  if (!device_) {
    const auto sink = [name](LogLevel level, std::string_view line) { log(level, name, line); };
    device_ = std::make_shared<Device>(Device::open(arguments.device, {.log = sink}));
  }
  port().set_ip({});  // the program answers ARP itself, whatever BAREHCA_IP says
  claims.push_back(this);
}

CardPort::~CardPort() {
  const std::scoped_lock lock{claims_mutex};
  std::erase(claims, this);
}

/// A card of the same name on which this port is free.
std::shared_ptr<Device> CardPort::find_shared() const {
  for (const CardPort* other : claims) {
    const auto takes_port = [&](const CardPort* claim) {
      return claim->device_ == other->device_ && claim->number_ == number_;
    };
    if (other->device_name_ == device_name_ && std::ranges::none_of(claims, takes_port))
      return other->device_;
  }
  return nullptr;
}

}  // namespace barehca::ethdev
