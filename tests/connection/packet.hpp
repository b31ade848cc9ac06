// The connection manager's packets, placed as the tables of the InfiniBand specification (volume 1, 12.6 and
// 12.11) place them. Nothing here comes from lib/cm, so each checks the other.
#pragma once

#include <string>

#include "lib/wire/mad.hpp"

namespace barehca::test {

enum class Message : u16 { req = 0x10, mra, rej, rep, rtu, dreq, drep, sidr_req, sidr_rep };

/// Counted from the end of the common header, and from a byte's highest bit.
struct Place {
  int byte;
  int bit;
  int width;
};

inline constexpr Place base_version{-24, 0, 8}, management_class{-23, 0, 8}, class_version{-22, 0, 8},
    method{-21, 0, 8}, transaction{-16, 0, 64}, attribute{-8, 0, 16};
inline constexpr Place local_id{0, 0, 32}, remote_id{4, 0, 32};

namespace req {
inline constexpr Place service{8, 0, 64}, node{16, 0, 64}, qpn{32, 0, 24}, responder_resources{35, 0, 8},
    initiator_depth{39, 0, 8}, transport{43, 5, 2}, psn{44, 0, 24}, local_timeout{47, 0, 5},
    retry_count{47, 5, 3}, pkey{48, 0, 16}, mtu{50, 0, 4}, rnr_retry_count{50, 5, 3}, cm_retries{51, 0, 4},
    local_lid{52, 0, 16}, remote_lid{54, 0, 16}, local_guid{64, 0, 64}, remote_guid{80, 0, 64},
    flow_label{88, 0, 20}, rate{91, 2, 6}, ack_timeout{95, 0, 5};
inline constexpr int data = 140;
inline constexpr Place ip_header_version{data, 0, 8}, ip_version{data + 1, 0, 4};
}  // namespace req

namespace rep {
inline constexpr Place qpn{12, 0, 24}, psn{20, 0, 24}, responder_resources{24, 0, 8},
    initiator_depth{25, 0, 8}, node{28, 0, 64};
}

namespace mra {
inline constexpr Place subject{8, 0, 2}, service_timeout{9, 0, 5};
}

namespace rej {
inline constexpr Place subject{8, 0, 2}, detail_length{9, 0, 7}, reason{10, 0, 16}, node{12, 0, 64};
}

namespace dreq {
inline constexpr Place remote_qpn{8, 0, 24};
}

namespace sidr_req {
inline constexpr Place pkey{4, 0, 16}, service{8, 0, 64};
inline constexpr int data = 16;
}  // namespace sidr_req

namespace sidr_rep {
inline constexpr Place status{4, 0, 8}, detail_length{5, 0, 8}, qpn{8, 0, 24}, service{12, 0, 64},
    qkey{20, 0, 32};
inline constexpr int data = 96;
}  // namespace sidr_rep

struct Packet {
  static Packet of(Message kind) {
    Packet packet;
    packet.set(base_version, 1).set(management_class, 7).set(class_version, 2).set(method, 3);
    return packet.set(attribute, kind);
  }

  [[nodiscard]] Message kind() const { return static_cast<Message>(get(attribute)); }

  [[nodiscard]] u64 get(Place place) const {
    u64 value = 0;
    for (int bit = place.bit; bit < place.bit + place.width; ++bit)
      value = value << 1 | (mad.bytes.at(header_size + place.byte + bit / 8) >> (7 - bit % 8) & 1);
    return value;
  }

  template <class Number>
  Packet& set(Place place, Number number) {
    auto value = static_cast<u64>(number);
    for (int bit = place.bit + place.width - 1; bit >= place.bit; --bit, value >>= 1) {
      u8& byte = mad.bytes.at(header_size + place.byte + bit / 8);
      const unsigned mask = 0x80U >> bit % 8;
      byte = static_cast<u8>((value & 1) != 0 ? byte | mask : byte & ~mask);
    }
    return *this;
  }

  [[nodiscard]] std::string data(int from) const {
    return {mad.bytes.begin() + header_size + from, mad.bytes.end()};
  }

  Packet& set_data(int from, std::string_view text) {
    std::ranges::copy(text, mad.bytes.begin() + header_size + from);
    return *this;
  }

  static constexpr int header_size = 24;
  wire::mad::Mad mad;
};

}  // namespace barehca::test
