// Addresses, in the fields that every family's address vectors and QP paths have under the same names.
#pragma once

#include <algorithm>
#include <atomic>
#include <barehca/types.hpp>

#include "lib/base/field.hpp"

namespace barehca::common {

/// One of a card's rate limits: so many Mbit/s, or else that fraction of the link's rate.
struct Rate {
  u32 code;
  u32 mbps;
  u32 divisor = 1;
};

/// Safe from any thread.
class Addressing {
 public:
  /// `rates` is fastest first. `supported` has a bit for each code; code 0, the full rate, always is.
  Addressing(std::span<const Rate> rates, u32 supported) : rates_{rates}, supported_{supported} {}

  void note_link_rate(u8 port, u32 mbps) noexcept { link_mbps_[port == 2 ? 1 : 0] = mbps; }

  /// All but the port.
  template <class Block>
  [[nodiscard]] Image<Block> encode(const Block& fields, u8 port, const Address& address,
                                    u32 first_gid = 0) const {
    Image<Block> image;
    image.set(fields.lid, address.lid).set(fields.path_bits, address.source_path_bits);
    image.set(fields.service_level, address.service_level)
        .set(fields.static_rate, rate_code(port, address.max_rate_mbps));
    if (const std::optional<GlobalRoute>& route = address.global) {
      image.set(fields.has_grh, true)
          .set(fields.gid_index, static_cast<u8>(first_gid + route->source_gid_index));
      image.set(fields.hop_limit, route->hop_limit).set(fields.traffic_class, route->traffic_class);
      image.set(fields.flow_label, route->flow_label);
      std::ranges::copy(route->destination, image.bytes.begin() + Block::gid_offset);
    }
    return image;
  }

  template <class Block>
  [[nodiscard]] Address decode(const Block& fields, u8 port, const Image<Block>& image, u32 gids) const {
    Address address{image.get(fields.lid), image.get(fields.service_level), image.get(fields.path_bits),
                    rate_limit(port, image.get(fields.static_rate))};
    if (image.get(fields.has_grh)) {
      address.global = {load<Gid>(&image.bytes[Block::gid_offset]),
                        static_cast<u8>(image.get(fields.gid_index) % gids), image.get(fields.hop_limit),
                        image.get(fields.traffic_class), image.get(fields.flow_label)};
    }
    return address;
  }

 private:
  [[nodiscard]] u32 link_mbps(u8 port) const { return link_mbps_[port == 2 ? 1 : 0]; }
  [[nodiscard]] u32 mbps_of(u8 port, const Rate& rate) const {
    return rate.mbps != 0 ? rate.mbps : link_mbps(port) / rate.divisor;
  }
  [[nodiscard]] u32 rate_code(u8 port, u32 max_mbps) const;
  [[nodiscard]] u32 rate_limit(u8 port, u32 code) const;

  std::span<const Rate> rates_;
  u32 supported_;
  std::array<std::atomic<u32>, 2> link_mbps_{};
};

}  // namespace barehca::common
