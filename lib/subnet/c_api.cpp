#include "lib/capi/port.hpp"
#include "lib/subnet/c_convert.hpp"

using namespace barehca;
using namespace barehca::capi;

struct bhca_membership {
  Membership handle;
  Use device;
};

PathRecord capi::from_c(const bhca_path& path) {
  if (std::ranges::any_of(path.reserved, [](u32 word) { return word != 0; })) {
    fail(std::errc::invalid_argument, "a path's reserved words are not 0; zero the structure first");
  }
  return {
      .source = from_c(path.source),
      .destination = from_c(path.destination),
      .source_lid = narrow<Lid>(path.source_lid, "source_lid"),
      .destination_lid = narrow<Lid>(path.destination_lid, "destination_lid"),
      .source_path_bits = narrow<u8>(path.source_path_bits, "source_path_bits"),
      .pkey = narrow<u16>(path.pkey, "pkey"),
      .service_level = narrow<u8>(path.service_level, "service_level"),
      .mtu = path.mtu,
      .rate_mbps = path.rate_mbps,
      .packet_lifetime = narrow<u8>(path.packet_lifetime, "packet_lifetime"),
      .hop_limit = narrow<u8>(path.hop_limit, "hop_limit"),
      .traffic_class = narrow<u8>(path.traffic_class, "traffic_class"),
      .flow_label = path.flow_label,
  };
}

bhca_path capi::to_c(const PathRecord& path) {
  return {
      .source = to_c(path.source),
      .destination = to_c(path.destination),
      .source_lid = value_of(path.source_lid),
      .destination_lid = value_of(path.destination_lid),
      .source_path_bits = path.source_path_bits,
      .pkey = path.pkey,
      .service_level = path.service_level,
      .mtu = path.mtu,
      .rate_mbps = path.rate_mbps,
      .packet_lifetime = path.packet_lifetime,
      .hop_limit = path.hop_limit,
      .traffic_class = path.traffic_class,
      .flow_label = path.flow_label,
  };
}

namespace {

bhca_group describe_group(const Group& group) {
  return {.address = to_c(group.address()),
          .qkey = group.qkey,
          .pkey = group.pkey,
          .mtu = group.mtu,
          .packet_lifetime = group.packet_lifetime};
}

}  // namespace

int bhca_find_path(const bhca_device* device, uint32_t port, const bhca_gid* destination,
                   const bhca_path_options* options, int64_t timeout, bhca_path* path) {
  return guarded([&] {
    bhca_path& found = required(path, "path");
    const auto wanted = read_or<bhca_path_options>(options, "options", BHCA_PATH_OPTIONS_INIT);
    found = to_c(port_of(device, port)
                     .find_path(from_c(required(destination, "destination")), Timeout{timeout},
                                {narrow<u16>(wanted.pkey_index, "pkey_index"), wanted.service_id}));
  });
}

int bhca_path_address(const bhca_path* path, bhca_address* address) {
  return guarded([&] { required(address, "address") = to_c(from_c(required(path, "path")).address()); });
}

int bhca_join(bhca_device* device, uint32_t port, const bhca_gid* group, const bhca_join_options* options,
              bhca_membership** membership) {
  return guarded([&] {
    bhca_membership*& made = required(membership, "membership");
    const auto wanted = read_or<bhca_join_options>(options, "options", BHCA_JOIN_OPTIONS_INIT);
    JoinOptions converted{.send_only = wanted.send_only != 0,
                          .pkey_index = narrow<u16>(wanted.pkey_index, "pkey_index"),
                          .create = wanted.create != 0};
    if (wanted.has_qkey != 0) converted.qkey = wanted.qkey;
    made = new bhca_membership{port_of(device, port).join(from_c(required(group, "group")), converted),
                               Use{device}};
  });
}

int bhca_leave(bhca_membership* membership) { return destroy(membership); }

int bhca_poll_membership(bhca_membership* membership, bhca_group* group) {
  return guarded([&] {
    const Output output{group, "group"};
    const std::optional<Group> found = required(membership, "membership").handle.poll();
    if (!found) fail(std::errc::resource_unavailable_try_again, "the port is not in the group at present");
    output.fill(describe_group(*found));
  });
}

int bhca_wait_membership(bhca_membership* membership, int64_t timeout, bhca_group* group) {
  return guarded([&] {
    const Output output{group, "group"};
    output.fill(describe_group(required(membership, "membership").handle.wait(Timeout{timeout})));
  });
}

int bhca_membership_descriptor(const bhca_membership* membership, int* descriptor) {
  return guarded(
      [&] { required(descriptor, "descriptor") = required(membership, "membership").handle.descriptor(); });
}

int bhca_parse_ip(const char* text, bhca_ip* address, uint32_t* prefix_length) {
  return guarded([&] {
    const char* const words = &required(text, "text");
    const IpInterface ip =
        prefix_length != nullptr ? IpInterface::parse(words) : IpInterface{IpAddress::parse(words)};
    required(address, "address") = to_c(ip.address);
    give<u32>(prefix_length, ip.prefix_length);
  });
}

int bhca_set_ip(bhca_device* device, uint32_t port, const bhca_ip* address, uint32_t prefix_length) {
  return guarded([&] {
    std::optional<IpInterface> ip;
    if (address != nullptr) ip = {from_c(*address), narrow<u8>(prefix_length, "prefix_length")};
    port_of(device, port).set_ip(ip);
  });
}

int bhca_query_ip(const bhca_device* device, uint32_t port, bhca_ip* address, uint32_t* prefix_length) {
  return guarded([&] {
    const std::optional<IpInterface> ip = port_of(device, port).ip();
    if (!ip) fail(std::errc::address_not_available, "port {} has no IP address; give it one", port);
    required(address, "address") = to_c(ip->address);
    give<u32>(prefix_length, ip->prefix_length);
  });
}

int bhca_resolve(const bhca_device* device, uint32_t port, const bhca_ip* address, int64_t timeout,
                 bhca_gid* gid) {
  return guarded([&] {
    bhca_gid& found = required(gid, "gid");
    found = to_c(port_of(device, port).resolve(from_c(required(address, "address")), Timeout{timeout}));
  });
}
