#include "lib/cm/ip_service.hpp"

#include "lib/base/fail.hpp"
#include "lib/base/field.hpp"
#include "lib/base/text.hpp"

namespace barehca {
namespace cm {
namespace {

struct Layout {
  static constexpr u32 size = IpHeader::size;
  Field<Layout> version{"version", 0x00, 31, 24};
  Field<Layout> ip_version{"ip_version", 0x00, 23, 20};
  Field<Layout, u16> source_port{"source_port", 0x00, 15, 0};
  Field<Layout> source_v4{"source_v4", 0x10, 31, 0};
  Field<Layout> destination_v4{"destination_v4", 0x20, 31, 0};
};
constexpr Layout field;
constexpr u32 source_v6 = 0x04;
constexpr u32 destination_v6 = 0x14;

constexpr u32 ipv4 = 4;
constexpr u32 ipv6 = 6;

}  // namespace

std::optional<IpHeader> parse_ip_header(std::string_view private_data) {
  if (private_data.size() < Layout::size) return std::nullopt;
  const auto image = load<std::array<u8, Layout::size>>(private_data.data());
  const u8* bytes = image.data();
  if (field.version.read(bytes) != 0) return std::nullopt;
  const u16 port = field.source_port.read(bytes);
  switch (field.ip_version.read(bytes)) {
    case ipv4:
      return IpHeader{{IpAddress::from_v4(field.source_v4.read(bytes)), port},
                      IpAddress::from_v4(field.destination_v4.read(bytes))};
    case ipv6:
      return IpHeader{{load<IpAddress>(bytes + source_v6), port}, load<IpAddress>(bytes + destination_v6)};
    default:
      return std::nullopt;
  }
}

std::string encode(const IpHeader& header) {
  Image<Layout> image;
  image.set(field.source_port, header.source.port);
  if (const auto destination = header.destination.v4()) {
    image.set(field.ip_version, ipv4).set(field.destination_v4, *destination);
    image.set(field.source_v4, header.source.ip.v4().value_or(0));
  } else {
    image.set(field.ip_version, ipv6);
    store(&image.bytes[source_v6], header.source.ip);
    store(&image.bytes[destination_v6], header.destination);
  }
  return {image.bytes.begin(), image.bytes.end()};
}

u64 service_id_of(PortSpace space, Transport transport, u16 port) {
  constexpr u32 port_bits = 16;
  if (space == PortSpace::usual) space = transport == Transport::ud ? PortSpace::udp : PortSpace::tcp;
  return u64{value_of(space)} << port_bits | port;
}

u16 ephemeral_port(u64 count) {
  constexpr u32 first = 32768;
  return static_cast<u16>(first + count % ephemeral_ports);
}

bool covers(const IpAddress& listened, const IpAddress& address) {
  if (!listened.is_any()) return listened == address;
  return !listened.v4() || address.v4();
}

}  // namespace cm

SocketAddress SocketAddress::parse(std::string_view text) {
  const std::string_view whole = trimmed(text);
  const auto colon = whole.rfind(':');
  std::string_view host = trimmed(whole.substr(0, colon));
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (colon == std::string_view::npos || (!bracketed && host.find(':') != std::string_view::npos)) {
    fail(std::errc::invalid_argument,
         "\"{}\" is not an address with a port; write it as 10.0.0.2:7471, [fd00::2]:7471 or :7471",
         printable(whole));
  }
  const std::string_view digits = trimmed(whole.substr(colon + 1));
  const auto number = parse_number<u16>(digits);
  if (!number) {
    fail(std::errc::invalid_argument, "\"{}\" is not a port; give a number from 0 to 65535",
         printable(digits));
  }
  if (host.empty()) return {.port = *number};
  if (bracketed) host = host.substr(1, host.size() - 2);
  return {IpAddress::parse(host), *number};
}

std::string SocketAddress::text() const {
  return ip.v4() ? fmt::format("{}:{}", ip.text(), port) : fmt::format("[{}]:{}", ip.text(), port);
}

}  // namespace barehca
