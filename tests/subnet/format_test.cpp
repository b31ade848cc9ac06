// Pins the formats to libibmad's fields, to rdma-core's structures and to the RFCs' bytes.
#include <infiniband/mad.h>
#include <infiniband/sa.h>
#include <infiniband/umad_sa.h>
#include <infiniband/umad_sa_mcm.h>

#include "lib/ipoib/arp.hpp"
#include "lib/subnet/neighbours.hpp"
#include "lib/verbs/gid_text.hpp"
#include "tests/subnet/support.hpp"

namespace barehca::test {
namespace {

using sa::member;
using sa::path;
using sa::Selector;

Gid gid(const char* text) { return *verbs::parse_gid(text); }

TEST(SaFormat, Header) {
  Image<sa::MemberLayout> record;
  record.bytes[0] = 0xab;
  Mad packet = sa::make_request(mad::Method::remove, sa::member_attribute, 0x0102030405060708, record);
  sa::header.record_words.write(&packet.bytes[sa::Header::offset], 7);
  sa::header.segmented.write(&packet.bytes[sa::Header::offset], true);
  u8* const bytes = packet.bytes.data();
  EXPECT_EQ(mad_get_field(bytes, 0, IB_MAD_MGMTCLASS_F), IB_SA_CLASS);
  EXPECT_EQ(mad_get_field(bytes, 0, IB_MAD_CLASSVER_F), UMAD_SA_CLASS_VERSION);
  EXPECT_EQ(mad_get_field(bytes, 0, IB_MAD_METHOD_F), UMAD_SA_METHOD_DELETE);
  EXPECT_EQ(mad_get_field(bytes, 0, IB_MAD_ATTRID_F), UMAD_SA_ATTR_MCMEMBER_REC);
  EXPECT_EQ(mad_get_field(bytes, 0, IB_SA_RMPP_FLAGS_F), IB_RMPP_FLAG_ACTIVE);
  EXPECT_EQ(mad_get_field(bytes, 0, IB_SA_ATTROFFS_F), 7);
  EXPECT_EQ(mad_get_field64(bytes, 0, IB_SA_COMPMASK_F), 0x0102030405060708);
  EXPECT_EQ(bytes[IB_SA_DATA_OFFS], 0xab);
  EXPECT_EQ(value_of(sa::path_attribute), UMAD_SA_ATTR_PATH_REC);
}

TEST(SaFormat, Refusals) {
  const auto code = [](sa::Refusal refusal) { return value_of(refusal) >> 8; };
  EXPECT_EQ(code(sa::Refusal::no_resources), UMAD_SA_STATUS_NO_RESOURCES);
  EXPECT_EQ(code(sa::Refusal::invalid_request), UMAD_SA_STATUS_REQ_INVALID);
  EXPECT_EQ(code(sa::Refusal::no_records), UMAD_SA_STATUS_NO_RECORDS);
  EXPECT_EQ(code(sa::Refusal::invalid_gid), UMAD_SA_STATUS_INVALID_GID);
  EXPECT_EQ(code(sa::Refusal::insufficient_components), UMAD_SA_STATUS_INSUF_COMPS);
  EXPECT_EQ(code(sa::Refusal::denied), UMAD_SA_STATUS_REQ_DENIED);
}

TEST(SaFormat, PathRecord) {
  Image<sa::PathLayout> record;
  sa::set_gid(record, sa::PathLayout::destination_offset, gid("fe80::1"));
  sa::set_gid(record, sa::PathLayout::source_offset, gid("fe80::2"));
  record.set(path.service_id, 0x0106123456789abc).set(path.pkey, 0x8123).set(path.service_level, 9);
  record.set(path.destination_lid, Lid{0x1122}).set(path.source_lid, Lid{0x3344});
  record.set(path.flow_label, 0xabcde).set(path.hop_limit, 0x55).set(path.traffic_class, 0x66);
  record.set(path.reversible, true)
      .set(path.count, 3)
      .set(path.mtu, 4)
      .set(path.rate, 7)
      .set(path.lifetime, 18);
  record.set(path.mtu_selector, Selector::exactly).set(path.rate_selector, Selector::less);
  record.set(path.lifetime_selector, Selector::best);

  const auto theirs = std::bit_cast<ibv_path_record>(record.bytes);
  EXPECT_EQ(be64toh(theirs.service_id), 0x0106123456789abc);
  EXPECT_EQ(std::bit_cast<Gid>(theirs.dgid), gid("fe80::1"));
  EXPECT_EQ(std::bit_cast<Gid>(theirs.sgid), gid("fe80::2"));
  EXPECT_EQ(be32toh(theirs.flowlabel_hoplimit), 0xabcde55);
  EXPECT_EQ(theirs.tclass, 0x66);
  EXPECT_EQ(theirs.reversible_numpath, IBV_PATH_RECORD_REVERSIBLE | 3);
  EXPECT_EQ(be16toh(theirs.pkey), 0x8123);
  EXPECT_EQ(theirs.mtu, umad_sa_set_rate_mtu_or_life(UMAD_SA_SELECTOR_EXACTLY, 4));
  EXPECT_EQ(theirs.rate, umad_sa_set_rate_mtu_or_life(UMAD_SA_SELECTOR_LESS_THAN, 7));
  EXPECT_EQ(theirs.packetlifetime, umad_sa_set_rate_mtu_or_life(UMAD_SA_SELECTOR_SMALLEST_AVAIL, 18));
  EXPECT_EQ(mad_get_field(record.bytes.data(), 0, IB_SA_PR_DLID_F), 0x1122);
  EXPECT_EQ(mad_get_field(record.bytes.data(), 0, IB_SA_PR_SLID_F), 0x3344);
  EXPECT_EQ(mad_get_field(record.bytes.data(), 0, IB_SA_PR_SL_F), 9);
}

TEST(SaFormat, MemberRecord) {
  Image<sa::MemberLayout> record;
  sa::set_gid(record, sa::MemberLayout::group_offset, gid("ff12::1"));
  sa::set_gid(record, sa::MemberLayout::port_offset, gid("fe80::2"));
  record.set(member.qkey, 0x01234567).set(member.lid, Lid{0xc123}).set(member.pkey, 0x8123);
  record.set(member.traffic_class, 0x66).set(member.mtu, 4).set(member.rate, 7).set(member.lifetime, 18);
  record.set(member.mtu_selector, Selector::exactly).set(member.rate_selector, Selector::less);
  record.set(member.lifetime_selector, Selector::best).set(member.service_level, 9);
  record.set(member.flow_label, 0xabcde).set(member.hop_limit, 0x55);
  record.set(member.scope, 2).set(member.join_state, sa::send_only_full_member);

  const auto theirs = std::bit_cast<umad_sa_mcmember_record>(record.bytes);
  EXPECT_EQ(std::to_array(theirs.mgid), gid("ff12::1"));
  EXPECT_EQ(std::to_array(theirs.portgid), gid("fe80::2"));
  EXPECT_EQ(theirs.mtu, umad_sa_set_rate_mtu_or_life(UMAD_SA_SELECTOR_EXACTLY, 4));
  EXPECT_EQ(theirs.rate, umad_sa_set_rate_mtu_or_life(UMAD_SA_SELECTOR_LESS_THAN, 7));
  EXPECT_EQ(theirs.pkt_life, umad_sa_set_rate_mtu_or_life(UMAD_SA_SELECTOR_SMALLEST_AVAIL, 18));
  EXPECT_EQ(theirs.sl_flow_hop, umad_sa_mcm_set_sl_flow_hop(9, 0xabcde, 0x55));
  EXPECT_EQ(theirs.scope_state, umad_sa_mcm_set_scope_state(2, UMAD_SA_MCM_JOIN_STATE_SEND_ONLY_FULL_MEMBER));
  u8* const bytes = record.bytes.data();
  EXPECT_EQ(mad_get_field(bytes, 0, IB_SA_MCM_QKEY_F), 0x01234567);
  EXPECT_EQ(mad_get_field(bytes, 0, IB_SA_MCM_MLID_F), 0xc123);
  EXPECT_EQ(mad_get_field(bytes, 0, IB_SA_MCM_TCLASS_F), 0x66);
  EXPECT_EQ(mad_get_field(bytes, 0, IB_SA_MCM_PKEY_F), 0x8123);
}

TEST(SaFormat, MemberComponents) {
  namespace part = sa::member_component;
  EXPECT_EQ(part::to_join,
            UMAD_SA_MCM_COMP_MASK_MGID | UMAD_SA_MCM_COMP_MASK_PORT_GID | UMAD_SA_MCM_COMP_MASK_JOIN_STATE);
  EXPECT_EQ(part::to_create, UMAD_SA_MCM_COMP_MASK_QKEY | UMAD_SA_MCM_COMP_MASK_TCLASS |
                                 UMAD_SA_MCM_COMP_MASK_PKEY | UMAD_SA_MCM_COMP_MASK_SL |
                                 UMAD_SA_MCM_COMP_MASK_FLOW_LABEL);
  EXPECT_EQ(part::mtu_selector | part::mtu, UMAD_SA_MCM_COMP_MASK_MTU_SEL | UMAD_SA_MCM_COMP_MASK_MTU);
  EXPECT_EQ(part::rate_selector | part::rate, UMAD_SA_MCM_COMP_MASK_RATE_SEL | UMAD_SA_MCM_COMP_MASK_RATE);
  EXPECT_EQ(part::hop_limit, UMAD_SA_MCM_COMP_MASK_HOP_LIMIT);
}

TEST(SaFormat, Rates) {
  EXPECT_EQ(sa::rate_code(2'500), IBV_RATE_2_5_GBPS);
  EXPECT_EQ(sa::rate_code(5'000), IBV_RATE_5_GBPS);
  EXPECT_EQ(sa::rate_code(10'000), IBV_RATE_10_GBPS);
  EXPECT_EQ(sa::rate_code(21'000), IBV_RATE_20_GBPS);
  EXPECT_EQ(sa::rate_code(0), IBV_RATE_2_5_GBPS);
  EXPECT_EQ(sa::rate_mbps(IBV_RATE_40_GBPS), 40'000);
  EXPECT_EQ(sa::rate_mbps(IBV_RATE_56_GBPS), 56'000);
  EXPECT_EQ(sa::rate_mbps(IBV_RATE_300_GBPS), 300'000);
  EXPECT_EQ(sa::rate_mbps(63), 0);
}

TEST(IpoibFormat, Groups) {
  EXPECT_EQ(ipoib::broadcast_group(0x7fff), gid("ff12:401b:ffff::ffff:ffff"));
  EXPECT_EQ(ipoib::ipv4_group(0x8000, 0xe0000002), gid("ff12:401b:8000::2"));  // RFC 4391's examples
  EXPECT_EQ(ipoib::ipv6_group(0x8000, gid("ff02::2")), gid("ff12:601b:8000::2"));
  EXPECT_EQ(ipoib::ipv4_group(0xffff, 0xefc00102), gid("ff12:401b:ffff::fc0:102"));
  EXPECT_EQ(ipoib::ipv6_group(0xffff, gid("ff05:1:2:3:4:5:6:7")), gid("ff12:601b:ffff:3:4:5:6:7"));
}

/// A request from a host that offers connected mode.
constexpr std::array<u8, 60> arp_request{
    0x08, 0x06, 0,    0,                       // the link's header
    0,    32,   0x08, 0,    20,   4,    0, 1,  // types, sizes, operation
    0x80, 0,    0x04, 0x48, 0xfe, 0x80, 0, 0, 0, 0, 0, 0, 0, 2, 0xc9, 3, 0, 0, 0, 1,  // sender
    10,   0,    0,    2,                                                              //
    0,    0,    0,    0,    0,    0,    0, 0, 0, 0, 0, 0, 0, 0, 0,    0, 0, 0, 0, 0,  // target
    10,   0,    0,    1};

TEST(IpoibFormat, Arp) {
  const auto frame = ipoib::parse_frame(arp_request);
  ASSERT_TRUE(frame);
  EXPECT_EQ(frame->type, ipoib::type_arp);
  const ipoib::Arp expected{
      .sender = {Qpn{0x448}, gid("fe80::2:c903:0:1")}, .sender_ip = 0x0a000002, .target_ip = 0x0a000001};
  EXPECT_EQ(ipoib::parse_arp(frame->payload), expected);

  std::array<u8, arp_request.size()> written{};
  ipoib::write_header(written.data(), ipoib::type_arp);
  ipoib::write_arp(&written[ipoib::header_size], expected);
  written[12] |= 0x80;
  EXPECT_EQ(written, arp_request);
}

TEST(IpoibFormat, RefusesWhatIsShortOrOfAnotherKind) {
  EXPECT_FALSE(ipoib::parse_frame(ConstBytes{arp_request}.first(3)));
  const ConstBytes good = ConstBytes{arp_request}.subspan(ipoib::header_size);
  for (std::size_t size = 0; size < good.size(); ++size) EXPECT_FALSE(ipoib::parse_arp(good.first(size)));
  for (const u32 offset : {0, 1, 2, 3, 4, 5, 6, 7, 12}) {
    std::vector<u8> bad{good.begin(), good.end()};
    bad[offset] = 0xff;
    EXPECT_FALSE(ipoib::parse_arp(bad)) << offset;
  }
}

TEST(IpText, ReadsWhatPeopleType) {
  EXPECT_EQ(IpAddress::parse(" 10.0.0.1\r\n"), IpAddress::from_v4(0x0a000001));
  EXPECT_EQ(IpAddress::parse("::FFFF:10.0.0.1").text(), "10.0.0.1");
  EXPECT_EQ(IpAddress::parse("FE80::1").text(), "fe80::1");
  EXPECT_FALSE(IpAddress::parse("fe80::1").v4());
  EXPECT_EQ(IpAddress::parse("fe80:0000:0000:0000:0002:c902:0024:f635\n").bytes, gid("fe80::2:c902:24:f635"));
  EXPECT_TRUE(IpAddress::parse("0.0.0.0").is_any() && IpAddress::parse("::").is_any());
  EXPECT_FALSE(IpAddress::parse("::1").is_any());
  EXPECT_EQ(IpInterface::parse(" 192.168.7.255 / 16\r\n").text(), "192.168.7.255/16");
  EXPECT_EQ(IpInterface::parse("10.0.0.1/31").prefix_length, 31);
}

TEST(IpText, NamesWhatIsWrong) {
  const std::vector<std::pair<std::string, const char*>> cases{
      {"", "not an IP address"},
      {"10.0.0/24", "'10.0.0' is not"},
      {"10.0.0.256/24", "not an IP"},
      {std::string{"10.0.0.1\0/24", 12}, "not an IP"},
      {std::string(9999, '1'), "111...'"},
      {"010.000.000.001/24", "leading zeros"},
      {"localhost/24", "names are not looked up"},
      {"[fe80::1]/64", "brackets"},
      {"10.0.0.1/255.255.255.0", "from 1 to 32"},
      {"10.0.0.1", "as in 10.0.0.1/24"},
      {"10.0.0.1/", "from 1 to 32"},
      {"10.0.0.1/0", "from 1 to 32"},
      {"10.0.0.1/33", "'33'"},
      {"10.0.0.1/-1", "'-1'"},
      {"10.0.0.255/24", "broadcast"},
      {"127.0.0.1/8", "loopback"},
      {"224.0.0.1/24", "multicast"},
      {"0.0.0.0/8", "reserved"},
  };
  for (const auto& entry : cases) {
    EXPECT_TRUE(fails([&] { IpInterface::parse(entry.first); }, std::errc::invalid_argument, entry.second));
  }
  EXPECT_TRUE(
      fails([] { IpAddress::parse("10.0.0.1/24"); }, std::errc::invalid_argument, "prefix length out"));
  EXPECT_TRUE(
      fails([] { IpInterface::parse("fd00::1/64"); }, std::errc::address_family_not_supported, "IPv6"));
}

TEST(Neighbours, AreBoundedInNumberAndAge) {
  using subnet::Neighbours;
  Neighbours known;
  Instant now{};
  for (u32 address = 0; address < Neighbours::capacity; ++address) known.learn(address, {}, now += 1us);
  known.learn(0, {}, now += 1us);
  known.learn(Neighbours::capacity, {}, now);
  EXPECT_TRUE(known.find(0, now));
  EXPECT_FALSE(known.find(1, now));
  EXPECT_TRUE(known.find(2, now));
  EXPECT_FALSE(known.find(0, now + Neighbours::lifetime));
}

}  // namespace
}  // namespace barehca::test
