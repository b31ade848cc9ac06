#include "lib/wire/packet.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <barehca/error.hpp>
#include <fstream>
#include <random>

#include "lib/wire/capture_file.hpp"
#include "lib/wire/crc.hpp"

namespace barehca::wire {
namespace {

using Data = std::vector<u8>;

Data from_hex(std::string text) {
  std::erase(text, ' ');
  Data bytes;
  for (std::size_t at = 0; at < text.size(); at += 2) {
    bytes.push_back(static_cast<u8>(std::stoul(text.substr(at, 2), nullptr, 16)));
  }
  return bytes;
}

Data build(const Headers& headers, const Data& payload) {
  Data bytes(max_packet_size, 0xee);
  std::copy(payload.begin(), payload.end(), write_headers(bytes, headers, payload.size()).begin());
  bytes.resize(seal(bytes));
  return bytes;
}

ParseError error_in(const Data& bytes) {
  Packet packet;
  return parse(bytes, packet);
}

// The worked example of the specification's section on CRCs: an RDMA write of 14 bytes.
Data example() {
  return from_hex(
      "7012375c000e17d2 0a2024870087b1b3000dec2a 01710a1c015d400238f27a050000000e "
      "bb884d85fd5cfba4728bc0690ed40000 9625b75a");
}

Data global_datagram() {
  const Headers headers{
      .lrh = {1, 2, 0xc001, 0x0004},
      .grh = Grh{0xab, 0x12345, 9, {0xfe, 0x80}, {0xff, 0x12}},
      .bth = {Transport::ud, PacketKind::send_only_immediate, true, true, false, 0x8001, 0xffffff, 7},
      .deth = {0x0b1b, 0x000405},
      .immediate = 0xcafef00d,
  };
  return build(headers, {0x61});
}

TEST(Packet, TheSpecificationsExampleParsesAndIsRebuiltWithItsCrcs) {
  const Data bytes = example();
  Packet packet;
  ASSERT_EQ(parse(bytes, packet), ParseError::none);
  EXPECT_EQ(packet.lrh.virtual_lane, 7);
  EXPECT_EQ(packet.lrh.dlid, 0x375c);
  EXPECT_EQ(packet.bth.kind, PacketKind::write_only);
  EXPECT_EQ(packet.bth.psn, 0x0dec2aU);
  EXPECT_EQ(packet.reth.address, 0x01710a1c015d4002U);
  EXPECT_EQ(packet.payload.size(), 14U);
  EXPECT_EQ(build(packet, {packet.payload.begin(), packet.payload.end()}), bytes);
  EXPECT_EQ(vcrc_of(bytes), 0xfa45);
}

TEST(Packet, HeadersLieWhereTheSpecificationPutsThem) {
  const auto without_icrc = [](Data bytes) {
    bytes.resize(bytes.size() - icrc_size);
    return bytes;
  };
  EXPECT_EQ(
      without_icrc(global_datagram()),
      from_hex(
          "1023c00100140004 6ab1234500201b09 fe800000000000000000000000000000 "
          "ff120000000000000000000000000000 65f0800100ffffff00000007 00000b1b00000405 cafef00d 61000000"));
  EXPECT_EQ(without_icrc(build({.bth = {.kind = PacketKind::compare_swap, .ack_request = true},
                                .reth = {1, 2},
                                .atomic = {.swap_or_add = 3, .compare = 4}},
                               {})),
            from_hex("00020000000d0000 130000000000000080000000 0000000000000001 00000002 0000000000000003 "
                     "0000000000000004"));
  EXPECT_EQ(without_icrc(build({.bth = {.kind = PacketKind::atomic_acknowledge},
                                .aeth = {AckKind::nak, 2, 0x123456},
                                .atomic_original = 5},
                               {})),
            from_hex("0002000000090000 120000000000000000000000 62123456 0000000000000005"));
}

TEST(Icrc, CoversEveryBitButThoseThatChangeOnTheWay) {
  const Data local = build({}, Data(300, 0x5a));
  const Data global = global_datagram();
  for (const auto& [packet, variant] : {std::pair{local, from_hex("f000000000000000 00000000ff")},
                                        std::pair{global, from_hex("ffffffffffffffff 0fffffff000000ff" +
                                                                   std::string(64, '0') + "00000000ff")}}) {
    for (std::size_t bit = 0; bit < packet.size() * 8; ++bit) {
      if (bit == 8) continue;  // says whether there is a GRH
      Data changed = packet;
      changed[bit / 8] ^= static_cast<u8>(1U << bit % 8);
      const bool may_change = bit / 8 < variant.size() && (variant[bit / 8] >> bit % 8 & 1) != 0;
      ASSERT_EQ(icrc_matches(changed), may_change) << bit;
    }
  }
}

TEST(Parse, NamesWhatIsWrong) {
  const auto with = [](Data bytes, std::size_t at, u8 value) {
    bytes[at] = value;
    return error_in(bytes);
  };
  EXPECT_EQ(error_in({}), ParseError::truncated);
  EXPECT_EQ(with(example(), 0, 0x71), ParseError::bad_version);
  EXPECT_EQ(with(example(), 1, 0x10), ParseError::not_transport);
  EXPECT_EQ(with(example(), 1, 0x13), ParseError::truncated);
  EXPECT_EQ(with(example(), 5, 0x0f), ParseError::bad_length);
  EXPECT_EQ(with(example(), 8, 0x15), ParseError::unknown_opcode);
  EXPECT_EQ(with(example(), 8, 0x2c), ParseError::unknown_opcode) << "UC has no reads";
  EXPECT_EQ(with(example(), 8, 0x0c), ParseError::bad_length) << "a read request has no payload";
  EXPECT_EQ(with(global_datagram(), 13, 0x24), ParseError::bad_length);
  EXPECT_EQ(with(build({}, {}), 9, 0x30), ParseError::truncated) << "padding with no payload";
}

TEST(Parse, KeepsThePayloadInsideAnyBytes) {
  std::seed_seq seed{1};
  std::mt19937 random{seed};
  int parsed = 0;
  for (int round = 0; round < 50'000; ++round) {
    Data bytes = round % 2 == 0 ? example() : global_datagram();
    bytes.resize(8 + random() % 24 * 4);
    bytes[5] = static_cast<u8>(bytes.size() / 4);
    bytes[random() % bytes.size()] = static_cast<u8>(random());
    bytes.shrink_to_fit();
    Packet packet;
    if (parse(bytes, packet) != ParseError::none) continue;
    ++parsed;
    ASSERT_LE(packet.payload.size(), bytes.size());
    ASSERT_LE(packet.payload.data() + packet.payload.size() + icrc_size, bytes.data() + bytes.size());
  }
  EXPECT_GT(parsed, 1000);
}

TEST(CaptureFile, WritesAnErfRecordWithTheVcrc) {
  const std::string path = testing::TempDir() + "barehca-erf-" + std::to_string(getpid());
  CaptureFile{path}.write(std::chrono::milliseconds{2500}, 1, example());
  std::ifstream file{path, std::ios::binary};
  const Data bytes{std::istreambuf_iterator<char>{file}, {}};
  unlink(path.c_str());
  constexpr std::size_t pcap_headers = 24 + 16;
  ASSERT_EQ(bytes.size(), pcap_headers + 16 + 56 + 2);
  EXPECT_EQ(bytes[20], 197) << "LINKTYPE_ERF";
  EXPECT_EQ(Data(&bytes[pcap_headers], &bytes[pcap_headers + 16]),
            from_hex("0000008002000000 1505 004a 0000 003a"));
  EXPECT_EQ(Data(bytes.end() - 6, bytes.end()), from_hex("9625b75a 45fa"));
}

TEST(CaptureFile, RefusesAPathThatItCannotWrite) {
  EXPECT_THROW(CaptureFile{testing::TempDir() + "barehca-no-such-folder/file"}, Error);
  EXPECT_THROW(CaptureFile{testing::TempDir()}, Error);
}

}  // namespace
}  // namespace barehca::wire
