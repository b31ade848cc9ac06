#include "drivers/mthca/addressing.hpp"

#include <algorithm>

namespace barehca::mthca {
namespace {

struct Rate {
  u32 code;
  u32 divisor;
};

/// Fastest first.
constexpr std::array rates{Rate{0, 1}, Rate{3, 2}, Rate{1, 4}, Rate{2, 8}};

// A vector and a path name these fields alike.
template <class Block>
Image<Block> encode(const Block& fields, u8 port, const Address& address, u32 rate_code, u32 first_gid) {
  Image<Block> image;
  image.set(fields.port, port).set(fields.lid, address.lid).set(fields.path_bits, address.source_path_bits);
  image.set(fields.service_level, address.service_level).set(fields.static_rate, rate_code);
  if (const std::optional<GlobalRoute>& route = address.global) {
    image.set(fields.has_grh, true)
        .set(fields.gid_index, static_cast<u8>(first_gid + route->source_gid_index));
    image.set(fields.hop_limit, route->hop_limit).set(fields.traffic_class, route->traffic_class);
    image.set(fields.flow_label, route->flow_label);
    std::ranges::copy(route->destination, image.bytes.begin() + Block::gid_offset);
  }
  return image;
}

}  // namespace

// The fastest that keeps within the limit, or else the slowest that the card has.
u32 Addressing::rate_code(u8 port, u32 max_mbps) const {
  const u32 link = link_mbps_[port_index(port)];
  u32 code = rates.front().code;
  for (const Rate& rate : rates) {
    if ((limits_.static_rates >> rate.code & 1) == 0) continue;
    code = rate.code;
    if (max_mbps == 0 || link / rate.divisor <= max_mbps) break;
  }
  return code;
}

Image<layout::AddressVector> Addressing::vector_for(u32 pd, u8 port, const Address& address) const {
  using layout::address_vector;
  auto image = encode(address_vector, port, address, rate_code(port, address.max_rate_mbps),
                      port_index(port) * limits_.gids);
  image.set(address_vector.pd, pd).set(address_vector.message_code, layout::AddressVector::message_2048);
  if (!address.global) image.set(address_vector.last_gid_word, layout::AddressVector::no_gid);
  return image;
}

Image<layout::QpPath> Addressing::path_for(u8 port, const Address& address) const {
  return encode(layout::qp_path, port, address, rate_code(port, address.max_rate_mbps), 0);
}

Address Addressing::address_of(const Image<layout::QpPath>& path) const {
  using layout::qp_path;
  Address address{path.get(qp_path.lid), path.get(qp_path.service_level), path.get(qp_path.path_bits)};
  const auto* rate = std::ranges::find(rates, path.get(qp_path.static_rate), &Rate::code);
  if (rate != rates.begin() && rate != rates.end()) {
    address.max_rate_mbps = link_mbps_[port_index(path.get(qp_path.port))] / rate->divisor;
  }
  if (path.get(qp_path.has_grh)) {
    address.global = {load<Gid>(&path.bytes[layout::QpPath::gid_offset]),
                      static_cast<u8>(path.get(qp_path.gid_index) % limits_.gids),
                      path.get(qp_path.hop_limit), path.get(qp_path.traffic_class),
                      path.get(qp_path.flow_label)};
  }
  return address;
}

}  // namespace barehca::mthca
