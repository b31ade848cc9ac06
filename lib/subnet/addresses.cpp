#include "lib/subnet/addresses.hpp"

#include <arpa/inet.h>

#include <algorithm>

#include "lib/base/fail.hpp"
#include "lib/base/text.hpp"

namespace barehca {
namespace {

constexpr std::array<u8, 12> v4_prefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
constexpr u32 v4_bits = 32;

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 64;
  return printable(text.substr(0, longest)) + (text.size() > longest ? "..." : "");
}

/// For the forms that people take for an address.
const char* remedy_for(std::string_view text) {
  const auto is_padded = [](std::string_view part) { return part.size() > 1 && part[0] == '0'; };
  if (text.find('/') != std::string_view::npos) return "leave the prefix length out here";
  if (text.find_first_of("[%") != std::string_view::npos) return "leave out any brackets and zone";
  if (text.find_first_not_of("0123456789.") == std::string_view::npos &&
      std::ranges::any_of(split(text, '.'), is_padded)) {
    return "leave out the leading zeros, which some programs read as octal";
  }
  return "write one as in 10.0.0.1, since names are not looked up";
}

u32 host_bits(u8 prefix_length) { return static_cast<u32>((u64{1} << (v4_bits - prefix_length)) - 1); }

bool is_unicast(u32 address, u8 prefix_length) {
  constexpr u32 loopback_net = 127, first_multicast_net = 224;
  const u32 net = address >> 24;
  const u32 hosts = host_bits(prefix_length);
  const bool is_broadcast = hosts > 1 && (address & hosts) == hosts;  // a prefix of two addresses has none
  return net != 0 && net != loopback_net && net < first_multicast_net && !is_broadcast;
}

[[noreturn]] void refuse_prefix_length(std::string_view text) {
  fail(std::errc::invalid_argument, "the prefix length is '{}', but must be a number from 1 to {}",
       excerpt(text), v4_bits);
}

}  // namespace

IpAddress IpAddress::from_v4(std::uint32_t number) noexcept {
  IpAddress address;
  store(address.bytes.data(), v4_prefix);
  store_be<u32>(&address.bytes[v4_prefix.size()], number);
  return address;
}

std::optional<std::uint32_t> IpAddress::v4() const noexcept {
  if (!std::equal(v4_prefix.begin(), v4_prefix.end(), bytes.begin())) return std::nullopt;
  return load_be<u32>(&bytes[v4_prefix.size()]);
}

bool IpAddress::is_any() const noexcept { return *this == IpAddress{} || v4() == 0U; }

IpAddress IpAddress::parse(std::string_view text) {
  text = trimmed(text);
  if (text.size() < INET6_ADDRSTRLEN && text.find('\0') == std::string_view::npos) {
    const std::string terminated{text};
    if (in_addr number{}; inet_pton(AF_INET, terminated.c_str(), &number) == 1) {
      return from_v4(big_endian(number.s_addr));
    }
    if (IpAddress address; inet_pton(AF_INET6, terminated.c_str(), address.bytes.data()) == 1) return address;
  }
  fail(std::errc::invalid_argument, "'{}' is not an IP address; {}", excerpt(text),
       remedy_for(text.substr(0, INET6_ADDRSTRLEN)));
}

std::string IpAddress::text() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(v4() ? AF_INET : AF_INET6, &bytes[v4() ? v4_prefix.size() : 0], text.data(), text.size());
  return text.data();
}

IpInterface IpInterface::parse(std::string_view text) {
  const auto slash = text.find('/');
  IpInterface ip{.address = IpAddress::parse(text.substr(0, slash))};
  subnet::require_v4(ip.address);
  if (slash == std::string_view::npos) {
    fail(std::errc::invalid_argument, "{0} lacks a prefix length; write it as in {0}/24", ip.address.text());
  }
  const std::string_view length = trimmed(text.substr(slash + 1));
  const std::optional<u8> number = parse_number<u8>(length);
  if (!number) refuse_prefix_length(length);
  ip.prefix_length = *number;
  subnet::check_interface(ip);
  return ip;
}

std::string IpInterface::text() const { return fmt::format("{}/{}", address.text(), prefix_length); }

Address PathRecord::address() const noexcept {
  Address way{destination_lid, service_level, source_path_bits, rate_mbps};
  if (hop_limit > 1) way.global = GlobalRoute{destination, 0, hop_limit, traffic_class, flow_label};
  return way;
}

Address Group::address() const noexcept {
  return {lid, service_level, 0, rate_mbps, GlobalRoute{gid, 0, hop_limit, traffic_class, flow_label}};
}

u32 subnet::require_v4(const IpAddress& address) {
  if (const std::optional<u32> number = address.v4()) return *number;
  fail(std::errc::address_family_not_supported,
       "{} is an IPv6 address, which a port neither takes nor resolves; use IPv4, or the peer's GID",
       address.text());
}

void subnet::check_interface(const IpInterface& ip) {
  const u32 number = require_v4(ip.address);
  if (ip.prefix_length < 1 || ip.prefix_length > v4_bits)
    refuse_prefix_length(std::to_string(ip.prefix_length));
  if (!is_unicast(number, ip.prefix_length)) {
    fail(std::errc::invalid_argument,
         "{} is a loopback, multicast, broadcast or reserved address; give the port one such as 10.0.0.1/24",
         ip.text());
  }
}

bool subnet::is_neighbour(const IpInterface& ip, u32 address) {
  return (require_v4(ip.address) ^ address) <= host_bits(ip.prefix_length) &&
         is_unicast(address, ip.prefix_length);
}

}  // namespace barehca
