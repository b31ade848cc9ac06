#include "lib/wire/packet.hpp"

#include "lib/wire/crc.hpp"

namespace barehca::wire {
namespace {

constexpr u8 next_is_bth = 2;  // LRH.LNH; lower values are raw packets
constexpr u8 next_is_grh = 3;
constexpr u32 grh_version = 6;
constexpr u8 grh_next_is_bth = 0x1b;
constexpr u32 low_24_bits = 0xffffff;
constexpr u16 length_mask = 0x7ff;
constexpr u8 kind_mask = 0x1f;

constexpr std::array<PacketTraits, 21> all_traits{{
    {.first = true, .payload = true},
    {.payload = true},
    {.last = true, .payload = true},
    {.last = true, .payload = true, .immediate = true},
    {.first = true, .last = true, .payload = true},
    {.first = true, .last = true, .payload = true, .immediate = true},
    {.first = true, .payload = true, .reth = true},
    {.payload = true},
    {.last = true, .payload = true},
    {.last = true, .payload = true, .immediate = true},
    {.first = true, .last = true, .payload = true, .reth = true},
    {.first = true, .last = true, .payload = true, .reth = true, .immediate = true},
    {.first = true, .last = true, .reth = true},
    {.first = true, .response = true, .payload = true, .aeth = true},
    {.response = true, .payload = true},
    {.last = true, .response = true, .payload = true, .aeth = true},
    {.first = true, .last = true, .response = true, .payload = true, .aeth = true},
    {.first = true, .last = true, .response = true, .aeth = true},
    {.first = true, .last = true, .response = true, .aeth = true, .atomic_ack = true},
    {.first = true, .last = true, .atomic_eth = true},
    {.first = true, .last = true, .atomic_eth = true},
}};

bool is_defined(Transport transport, PacketKind kind) {
  switch (transport) {
    case Transport::rc:
      return kind <= PacketKind::fetch_add;
    case Transport::uc:
      return kind <= PacketKind::write_only_immediate;
    case Transport::ud:
      return kind == PacketKind::send_only || kind == PacketKind::send_only_immediate;
  }
  return false;
}

std::size_t extension_size(const Bth& bth) {
  const PacketTraits& traits = traits_of(bth.kind);
  return (bth.transport == Transport::ud ? deth_size : 0) + (traits.reth ? reth_size : 0) +
         (traits.atomic_eth ? atomic_eth_size : 0) + (traits.aeth ? aeth_size : 0) +
         (traits.atomic_ack ? atomic_ack_size : 0) + (traits.immediate ? immediate_size : 0);
}

// The two cursors trust their callers to have checked the length.
struct Writer {
  u8* at;

  template <class T>
  void put(u64 value) {
    store_be<T>(at, static_cast<T>(value));
    at += sizeof(T);
  }

  void put(const Gid& gid) {
    store(at, gid);
    at += sizeof gid;
  }
};

struct Reader {
  const u8* at;

  template <class T>
  T take() {
    at += sizeof(T);
    return load_be<T>(at - sizeof(T));
  }

  Gid take_gid() {
    at += sizeof(Gid);
    return load<Gid>(at - sizeof(Gid));
  }
};

void write_grh(Writer& out, const Grh& grh, std::size_t bytes_after) {
  out.put<u32>(grh_version << 28 | u32{grh.traffic_class} << 20 | (grh.flow_label & 0xfffff));
  out.put<u16>(bytes_after);
  out.put<u8>(grh_next_is_bth);
  out.put<u8>(grh.hop_limit);
  out.put(grh.sgid);
  out.put(grh.dgid);
}

void write_bth(Writer& out, const Bth& bth, std::size_t padding) {
  out.put<u8>(bth.opcode());
  out.put<u8>(u32{bth.solicited} << 7 | u32{bth.migrated} << 6 | padding << 4);
  out.put<u16>(bth.pkey);
  out.put<u32>(bth.destination_qpn & low_24_bits);
  out.put<u32>(u32{bth.ack_request} << 31 | (bth.psn & low_24_bits));
}

void write_extensions(Writer& out, const Headers& headers) {
  const PacketTraits& traits = traits_of(headers.bth.kind);
  if (headers.bth.transport == Transport::ud) {
    out.put<u32>(headers.deth.qkey);
    out.put<u32>(headers.deth.source_qpn & low_24_bits);
  }
  if (traits.reth || traits.atomic_eth) {
    out.put<u64>(headers.reth.address);
    out.put<u32>(headers.reth.key);
  }
  if (traits.reth) out.put<u32>(headers.reth.length);
  if (traits.atomic_eth) {
    out.put<u64>(headers.atomic.swap_or_add);
    out.put<u64>(headers.atomic.compare);
  }
  if (traits.aeth) {
    const Aeth& aeth = headers.aeth;
    out.put<u32>(static_cast<u32>(aeth.kind) << 29 | (aeth.value & 0x1fU) << 24 | (aeth.msn & low_24_bits));
  }
  if (traits.atomic_ack) out.put<u64>(headers.atomic_original);
  if (traits.immediate) out.put<u32>(headers.immediate);
}

ParseError read_grh(Reader& in, std::size_t bytes_after, Grh& grh) {
  const auto word = in.take<u32>();
  if (word >> 28 != grh_version) return ParseError::bad_version;
  if (in.take<u16>() != bytes_after) return ParseError::bad_length;
  if (in.take<u8>() != grh_next_is_bth) return ParseError::not_transport;
  grh.traffic_class = static_cast<u8>(word >> 20);
  grh.flow_label = word & 0xfffff;
  grh.hop_limit = in.take<u8>();
  grh.sgid = in.take_gid();
  grh.dgid = in.take_gid();
  return ParseError::none;
}

ParseError read_bth(Reader& in, Bth& bth, std::size_t& padding) {
  const auto opcode = in.take<u8>();
  const auto flags = in.take<u8>();
  bth.transport = static_cast<Transport>(opcode & ~kind_mask);
  bth.kind = static_cast<PacketKind>(opcode & kind_mask);
  bth.solicited = (flags & 0x80) != 0;
  bth.migrated = (flags & 0x40) != 0;
  padding = flags >> 4 & 3;
  bth.pkey = in.take<u16>();
  bth.destination_qpn = in.take<u32>() & low_24_bits;
  const auto word = in.take<u32>();
  bth.ack_request = word >> 31 != 0;
  bth.psn = word & low_24_bits;
  if ((flags & 0xf) != 0) return ParseError::bad_version;
  return is_defined(bth.transport, bth.kind) ? ParseError::none : ParseError::unknown_opcode;
}

void read_extensions(Reader& in, Headers& headers) {
  const PacketTraits& traits = traits_of(headers.bth.kind);
  if (headers.bth.transport == Transport::ud) {
    headers.deth = {.qkey = in.take<u32>(), .source_qpn = in.take<u32>() & low_24_bits};
  }
  if (traits.reth || traits.atomic_eth) headers.reth = {.address = in.take<u64>(), .key = in.take<u32>()};
  if (traits.reth) headers.reth.length = in.take<u32>();
  if (traits.atomic_eth) headers.atomic = {.swap_or_add = in.take<u64>(), .compare = in.take<u64>()};
  if (traits.aeth) {
    const auto word = in.take<u32>();
    headers.aeth = {static_cast<AckKind>(word >> 29 & 3), static_cast<u8>(word >> 24 & 0x1f),
                    word & low_24_bits};
  }
  if (traits.atomic_ack) headers.atomic_original = in.take<u64>();
  if (traits.immediate) headers.immediate = in.take<u32>();
}

}  // namespace

const PacketTraits& traits_of(PacketKind kind) { return all_traits[static_cast<u8>(kind)]; }

Bytes write_headers(Bytes buffer, const Headers& headers, std::size_t payload_size) {
  const std::size_t padding = round_up(payload_size, 4) - payload_size;
  const std::size_t after_grh = bth_size + extension_size(headers.bth) + payload_size + padding + icrc_size;
  Writer out{buffer.data()};
  out.put<u8>(headers.lrh.virtual_lane << 4);
  out.put<u8>(headers.lrh.service_level << 4 | (headers.grh ? next_is_grh : next_is_bth));
  out.put<u16>(headers.lrh.dlid);
  out.put<u16>((lrh_size + (headers.grh ? grh_size : 0) + after_grh) / 4);
  out.put<u16>(headers.lrh.slid);
  if (headers.grh) write_grh(out, *headers.grh, after_grh);
  write_bth(out, headers.bth, padding);
  write_extensions(out, headers);
  store<u32>(out.at + payload_size, 0);  // the padding; any surplus falls on the ICRC
  return {out.at, payload_size};
}

std::size_t seal(Bytes buffer) {
  const std::size_t length = (load_be<u16>(&buffer[4]) & length_mask) * std::size_t{4};
  store(&buffer[length - icrc_size], icrc_of(buffer.first(length)));
  return length;
}

std::string_view describe(ParseError error) {
  constexpr std::array<std::string_view, 6> texts{"no error",
                                                  "headers cut short",
                                                  "a wrong length field",
                                                  "an unknown header version",
                                                  "no transport header",
                                                  "an unknown opcode"};
  return texts[static_cast<u8>(error)];
}

ParseError parse(ConstBytes bytes, Packet& packet) {
  if (bytes.size() < lrh_size + bth_size + icrc_size) return ParseError::truncated;
  Reader in{bytes.data()};
  const u8* const icrc = &bytes[bytes.size() - icrc_size];
  const auto remaining = [&] { return static_cast<std::size_t>(icrc - in.at); };

  const auto word = in.take<u16>();
  packet.lrh.virtual_lane = static_cast<u8>(word >> 12);
  packet.lrh.service_level = word >> 4 & 0xf;
  packet.lrh.dlid = in.take<u16>();
  const std::size_t length = (in.take<u16>() & length_mask) * std::size_t{4};
  packet.lrh.slid = in.take<u16>();
  if ((word >> 8 & 0xf) != 0) return ParseError::bad_version;
  if ((word & 3) < next_is_bth) return ParseError::not_transport;
  if (length != bytes.size()) return ParseError::bad_length;

  packet.grh.reset();
  packet.grh_bytes = {};
  if ((word & 3) == next_is_grh) {
    if (remaining() < grh_size + bth_size) return ParseError::truncated;
    packet.grh_bytes = {in.at, grh_size};
    const ParseError error = read_grh(in, length - lrh_size - grh_size, packet.grh.emplace());
    if (error != ParseError::none) return error;
  }

  std::size_t padding = 0;
  if (const ParseError error = read_bth(in, packet.bth, padding); error != ParseError::none) return error;
  if (remaining() < extension_size(packet.bth) + padding) return ParseError::truncated;
  read_extensions(in, packet);
  if (remaining() > (traits_of(packet.bth.kind).payload ? max_payload_size : 0))
    return ParseError::bad_length;
  packet.payload = {in.at, remaining() - padding};
  return ParseError::none;
}

}  // namespace barehca::wire
