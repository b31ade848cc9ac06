// The small structures that several calls share, between C and C++.
#pragma once

#include <algorithm>
#include <barehca/qp_attributes.hpp>

#include "lib/capi/boundary.hpp"

namespace barehca::capi {

inline Gid from_c(const bhca_gid& gid) { return std::bit_cast<Gid>(gid); }
inline bhca_gid to_c(const Gid& gid) { return std::bit_cast<bhca_gid>(gid); }

inline QpSizes from_c(const bhca_qp_sizes& sizes) {
  return {sizes.send_depth, sizes.receive_depth, sizes.gather, sizes.scatter, sizes.inline_bytes};
}

inline bhca_qp_sizes to_c(const QpSizes& sizes) {
  return {sizes.send_depth, sizes.receive_depth, sizes.gather, sizes.scatter, sizes.inline_bytes};
}

inline Address from_c(const bhca_address& address) {
  if (std::ranges::any_of(address.reserved, [](u32 word) { return word != 0; })) {
    fail(std::errc::invalid_argument, "an address's reserved words are not 0; zero the structure first");
  }
  Address result{
      .lid = narrow<Lid>(address.lid, "lid"),
      .service_level = narrow<u8>(address.service_level, "service_level"),
      .source_path_bits = narrow<u8>(address.source_path_bits, "source_path_bits"),
      .max_rate_mbps = address.max_rate_mbps,
  };
  if (address.global != 0) {
    result.global = {
        .destination = from_c(address.destination),
        .source_gid_index = narrow<u8>(address.source_gid_index, "source_gid_index"),
        .hop_limit = narrow<u8>(address.hop_limit, "hop_limit"),
        .traffic_class = narrow<u8>(address.traffic_class, "traffic_class"),
        .flow_label = address.flow_label,
    };
  }
  return result;
}

inline bhca_address to_c(const Address& address) {
  const GlobalRoute route = address.global.value_or(GlobalRoute{.hop_limit = 0});
  return {
      .lid = value_of(address.lid),
      .service_level = address.service_level,
      .source_path_bits = address.source_path_bits,
      .max_rate_mbps = address.max_rate_mbps,
      .global = address.global.has_value(),
      .destination = to_c(route.destination),
      .source_gid_index = route.source_gid_index,
      .hop_limit = route.hop_limit,
      .traffic_class = route.traffic_class,
      .flow_label = route.flow_label,
  };
}

QpChange from_c(const bhca_qp_attributes& change);
bhca_qp_attributes to_c(const QpAttributes& attributes);

}  // namespace barehca::capi
