// The text that peers exchange.
#include <algorithm>

#include "tests/conformance/pair.hpp"

namespace barehca::conformance {
namespace {

using Endpoints = Fixture;

// Other hosts and stored files hold lines like this one. It must be read for ever.
const std::string version_1 =
    "bhca1,lid=23,gid=fe80::2:c902:24:f635,qpn=0xc8040c,psn=0xabcdef,mtu=2048,qkey=0x80010000,initiator=128,"
    "responder=16,transport=uc";

constexpr Endpoint its_value{
    .transport = Transport::uc,
    .lid = Lid{23},
    .gid = {0xfe, 0x80, 0, 0, 0, 0, 0, 0, 0x00, 0x02, 0xc9, 0x02, 0x00, 0x24, 0xf6, 0x35},
    .qpn = Qpn{0xc8040c},
    .psn = 0xabcdef,
    .mtu = 2048,
    .qkey = 0x80010000,
    .initiator_depth = 128,
    .responder_depth = 16,
};

std::string with(const std::string& old_text, const std::string& new_text) {
  std::string text = version_1;
  return text.replace(text.find(old_text), old_text.size(), new_text);
}

TEST_F(Endpoints, VersionOneIsFixed) {
  EXPECT_EQ(Endpoint::parse(version_1), its_value);
  EXPECT_EQ(its_value.serialize(), version_1);
}

TEST_F(Endpoints, ConnectThroughTheirText) {
  End client{device()};
  End server{peer()};
  client.qp.connect(Endpoint::parse(server.qp.endpoint().serialize()));
  server.qp.connect(Endpoint::parse(client.qp.endpoint().serialize()));
  EXPECT_TRUE(carries_a_write(client, server));
  EXPECT_TRUE(carries_a_write(server, client));
}

TEST_F(Endpoints, MessyTextReadsLikeCleanText) {
  std::string capitals = version_1;
  std::ranges::transform(capitals, capitals.begin(), [](unsigned char c) { return std::toupper(c); });
  for (const std::string& text : {capitals, " \t" + version_1 + "\r\n", with(",mtu=", ", mtu = ")})
    EXPECT_EQ(Endpoint::parse(text), its_value) << text;
}

TEST_F(Endpoints, TextCutShortAnywhereIsRefused) {
  for (std::size_t length = 0; length < version_1.size(); ++length) {
    SCOPED_TRACE(length);
    EXPECT_REFUSED(Endpoint::parse(version_1.substr(0, length)));
  }
}

TEST_F(Endpoints, DamageIsNamed) {
  EXPECT_REFUSED(Endpoint::parse(with("bhca1", "bhca2")), "version");
  EXPECT_REFUSED(Endpoint::parse(with("lid=23", "lid=0")), "lid");
  EXPECT_REFUSED(Endpoint::parse(with("lid=23", "lid=65559")), "lid");
  EXPECT_REFUSED(Endpoint::parse(with("lid=23", "lid=-23")), "lid");
  EXPECT_REFUSED(Endpoint::parse(with("lid=23", "lid=23,lid=24")), "lid");
  EXPECT_REFUSED(Endpoint::parse(with("lid=23,", "")), "lid");
  EXPECT_REFUSED(Endpoint::parse(with("fe80::", "fe80:::")), "gid");
  EXPECT_REFUSED(Endpoint::parse(with("f635", std::string{"f635\0x", 6})), "gid");
  EXPECT_REFUSED(Endpoint::parse(with("0xc8040c", "0x1c8040c")), "qpn");
  EXPECT_REFUSED(Endpoint::parse(with("0xabcdef", "0xabcdefg")), "psn");
  EXPECT_REFUSED(Endpoint::parse(with("2048", "2000")), "mtu");
  EXPECT_REFUSED(Endpoint::parse(with("=uc", "=\x1b[2J\nrd")), "transport");
  EXPECT_REFUSED(Endpoint::parse(version_1 + ",colour=red"), "colour");
  EXPECT_REFUSED(Endpoint::parse(version_1 + '\n' + version_1));
  EXPECT_REFUSED(Endpoint::parse(std::string(1 << 20, ',')));
}

}  // namespace
}  // namespace barehca::conformance
