// What libibumad reads from sysfs.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <memory>

#include "lib/base/bytes.hpp"
#include "lib/compat/ibverbs/shared.hpp"
#include "lib/compat/umad/card.hpp"
#include "lib/compat/umad/umad.hpp"
#include "lib/management/channel.hpp"

namespace barehca::umad {
namespace {

constexpr unsigned channel_adapter = 1;
constexpr unsigned mbps_per_gbps = 1000;

void copy_text(std::span<char> to, const std::string& text) {
  std::snprintf(to.data(), to.size(), "%s", text.c_str());
}

umad_port_t describe_port(const Device& device, u8 number) {
  const Port port = device.port(number);
  const PortInfo info = port.info();
  const std::vector<u16> pkeys = barehca_private::pkeys_of(device, number);
  umad_port_t result{
      .portnum = number,
      .base_lid = value_of(info.lid),
      .lmc = info.lmc,
      .sm_lid = value_of(info.sm_lid),
      .sm_sl = info.sm_service_level,
      .state = value_of(info.state),
      .phys_state = info.physical_state,
      .rate = info.rate_mbps / mbps_per_gbps,
      .capmask = big_endian(info.capability_mask),
      .gid_prefix = load<u64>(port.gid().data()),
      .port_guid = big_endian(value_of(info.guid)),
      .pkeys_size = static_cast<unsigned>(pkeys.size()),
  };
  copy_text(result.ca_name, ibverbs::device_name(device.info()));
  copy_text(result.link_layer, "InfiniBand");
  result.pkeys = new u16[pkeys.size()];
  std::ranges::copy(pkeys, result.pkeys);
  return result;
}

void describe_card(const Device& device, umad_ca_t& card) {
  const DeviceInfo& info = device.info();
  card = {.node_type = channel_adapter,
          .numports = info.ports,
          .node_guid = big_endian(value_of(info.node_guid)),
          .system_guid = big_endian(value_of(info.system_image_guid))};
  copy_text(card.ca_name, ibverbs::device_name(info));
  copy_text(card.fw_ver, info.firmware);
  copy_text(card.ca_type, "MT" + std::to_string(info.device_id));
  std::snprintf(card.hw_ver, sizeof card.hw_ver, "%x", info.hardware_version);

  std::unique_ptr<umad_ca_t, decltype(&umad_release_ca)> unfinished{&card, umad_release_ca};
  for (u8 port = 1; port <= info.ports; ++port)
    card.ports[port] = new umad_port_t{describe_port(device, port)};
  std::ignore = unfinished.release();
}

/// A node of the device list, which owns its name.
struct ListedCard : umad_device_node {
  std::string name;
};

}  // namespace
}  // namespace barehca::umad

using namespace barehca;
using namespace barehca::umad;

int umad_init() { return 0; }
int umad_done() { return 0; }

int umad_get_cas_names(char cas[][UMAD_CA_NAME_LEN], int max) {
  return result_of([&] {
    const std::string name = card_name();
    if (name.empty() || max < 1) return 0;
    copy_text(cas[0], name);
    return 1;
  });
}

// Null with errno at 0 is an empty list.
umad_device_node* umad_get_ca_device_list() {
  return ibverbs::pointer_from([]() -> umad_device_node* {
    auto card = std::make_unique<ListedCard>(ListedCard{{}, card_name()});
    errno = 0;
    card->ca_name = card->name.c_str();
    return card->name.empty() ? nullptr : card.release();
  });
}

void umad_free_ca_device_list(umad_device_node* head) { delete static_cast<ListedCard*>(head); }

int umad_get_ca(const char* ca_name, umad_ca_t* ca) {
  return -error_of([&] { with_card(ca_name, [&](const Device& device) { describe_card(device, *ca); }); });
}

int umad_release_ca(umad_ca_t* ca) {
  if (ca == nullptr) return -ENODEV;
  for (umad_port_t*& port : ca->ports) {
    umad_release_port(port);
    delete std::exchange(port, nullptr);
  }
  return 0;
}

int umad_get_port(const char* ca_name, int portnum, umad_port_t* port) {
  return -error_of([&] {
    with_card(ca_name, [&](const Device& device) {
      *port = describe_port(device, chosen_port(device, portnum, ENODEV));
    });
  });
}

int umad_release_port(umad_port_t* port) {
  if (port == nullptr) return -ENODEV;
  delete[] std::exchange(port->pkeys, nullptr);
  port->pkeys_size = 0;
  return 0;
}

// Entry 0 is for a switch's own port.
int umad_get_ca_portguids(const char* ca_name, __be64* portguids, int max) {
  return result_of([&] {
    int count = 0;
    with_card(ca_name, [&](const Device& device) {
      count = device.info().ports + 1;
      if (portguids == nullptr) return;
      require(count <= max, ENOMEM);
      portguids[0] = 0;
      for (u8 port = 1; port <= device.info().ports; ++port) {
        portguids[port] = big_endian(value_of(device.port(port).info().guid));
      }
    });
    return count;
  });
}

int umad_get_issm_path(const char* ca_name, int portnum, char path[], int max) {
  return -error_of([&] {
    with_card(ca_name, [&](const Device& device) {
      const std::string file =
          barehca_private::subnet_manager_file(device, chosen_port(device, portnum, EINVAL));
      require(max > 0 && file.size() < static_cast<std::size_t>(max), ENAMETOOLONG);
      std::memcpy(path, file.c_str(), file.size() + 1);
    });
  });
}
