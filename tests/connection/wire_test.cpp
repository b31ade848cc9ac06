// Wireshark's dissector judges the packets. It does not know a lookup's, so the specification's tables judge
// those.
#include <fmt/format.h>
#include <unistd.h>

#include "tests/connection/hosts.hpp"

namespace barehca::test {
namespace {

const std::string capture_path =
    testing::TempDir() + "barehca-connections-" + std::to_string(getpid()) + ".pcap";

std::string in_hex(std::string_view bytes) {
  std::string digits;
  for (const char byte : bytes) digits += fmt::format("{:02x}", static_cast<u8>(byte));
  return digits;
}

class Dissected : public Connections {
 protected:
  /// A packet's fields, by their names without "infiniband.". Numbers are in decimal.
  using Fields = std::map<std::string, std::string>;

  Dissected() : Connections{{.model = "arbel,capture=" + capture_path}} {}
  ~Dissected() override { std::remove(capture_path.c_str()); }

  /// The connection manager's packets and the RDMA writes, in order.
  static std::vector<Fields> dissect() {
    setenv("CAPTURE", capture_path.c_str(), 1);
    const char* const command =
        "tshark -n -r \"$CAPTURE\" -T pdml -Y 'infiniband.mad.mgmtclass == 7 || infiniband.bth.opcode == 10'";
    std::FILE* const output = popen(command, "r");  // NOLINT(bugprone-command-processor): fixed text
    std::vector<Fields> packets;
    for (std::array<char, 4096> text{}; output != nullptr && std::fgets(text.data(), text.size(), output);) {
      const std::string_view line{text.data()};
      EXPECT_EQ(line.find("_ws.malformed"), std::string_view::npos);
      if (line.starts_with("<packet>")) packets.emplace_back();
      if (const std::string name = between_quotes(line, "<field name=\"infiniband."); !name.empty())
        packets.back().emplace(name, plain(between_quotes(line, " show=\"")));
    }
    EXPECT_TRUE(output != nullptr && pclose(output) == 0) << "tshark failed; is it installed?";
    return packets;
  }

  static void expect_fields(Fields& packet, const std::string& prefix, const Fields& expected) {
    for (const auto& [name, value] : expected) EXPECT_EQ(packet[prefix + name], value) << prefix << name;
  }

  template <class Number>
  static std::string decimal(Number number) {
    return std::to_string(static_cast<u64>(number));
  }

 private:
  static std::string between_quotes(std::string_view line, std::string_view opening) {
    const auto found = line.find(opening);
    if (found == std::string_view::npos) return {};
    line.remove_prefix(found + opening.size());
    return std::string{line.substr(0, line.find('"'))};
  }

  /// Bytes lose their colons, which an IPv6 address keeps.
  static std::string plain(std::string shown) {
    if (shown.starts_with("0x")) return std::to_string(std::stoull(shown, nullptr, 16));
    if (shown.find("::") == std::string::npos) std::erase(shown, ':');
    return shown;
  }
};

TEST_F(Dissected, AConnectionByIpAddress) {
  give_addresses();
  const Listener by_port = server.manager.listen({.address = socket(":7471")});
  PathRecord path = client.device.port(1).find_path(server.device.port(1).gid(), patience);
  path.mtu = 1024;
  path.service_level = 5;
  path.traffic_class = 0x42;

  path.hop_limit = 1;
  const SharedReceiveQueue srq = server.pd.create_srq();
  Sides sides{{client.make_qp()},
              {server.pd.create_rc({.cq = server.cq, .srq = &srq, .allow = every_right})}};
  sides.client.connection = client.manager.connect(
      sides.client.qp, {.address = socket("10.0.0.1:7471"), .path = path, .source = socket("10.0.0.2:4660")},
      {.private_data = "hello",
       .initiator_depth = 9,
       .responder_resources = 5,
       .rnr_retry_count = 3,
       .retry_count = 6,
       .message_timeout = 4s,
       .message_retries = 11});
  sides.server.connection = server.expect(request).request;
  sides.server.connection.accept(sides.server.qp, {.private_data = "welcome", .rnr_retry_count = 2});
  client.expect(established);
  server.expect(established);
  EXPECT_TRUE(carries_both_ways(sides));
  sides.client.connection.disconnect();
  client.expect(disconnected, Cause::local);

  std::vector<Fields> packets = dissect();
  ASSERT_EQ(packets.size(), 7);
  const std::string client_id = packets[0]["cm.req"], server_id = packets[1]["cm.rep"];
  const std::string client_psn = packets[3]["bth.psn"], server_psn = packets[4]["bth.psn"];
  expect_fields(packets[0], "",
                {{"bth.destqp", "1"},
                 {"deth.q_key", decimal(0x80010000)},
                 {"lrh.sl", "5"},
                 {"mad.classversion", "2"},
                 {"mad.method", "3"}});
  expect_fields(packets[0], "cm.req.",
                {{"serviceid.protocol", "6"},
                 {"serviceid.dport", "7471"},
                 {"serviceid.prefix", "0000000001"},
                 {"localcaguid", decimal(client.device.info().node_guid)},
                 {"localqpn", decimal(sides.client.qp.number())},
                 {"startpsn", server_psn},
                 {"initdepth", "9"},
                 {"responderres", "5"},
                 {"transpsvctype", "0"},
                 {"e2eflowctrl", "1"},
                 {"srq", "0"},
                 {"remoteresptout", "20"},
                 {"localresptout", "20"},
                 {"maxcmretr", "11"},
                 {"retrcount", "6"},
                 {"rnrretrcount", "3"},
                 {"pkey", "65535"},
                 {"pppmtu", "3"},
                 {"prim_locallid", decimal(client.lid())},
                 {"prim_remotelid", decimal(server.lid())},
                 {"prim_localgid", IpAddress{path.source}.text()},
                 {"prim_remotegid", IpAddress{path.destination}.text()},

                 {"prim_tfcclass", decimal(0x42)},
                 {"prim_hoplim", "1"},
                 {"prim_sl", "5"},
                 {"prim_subnetlocal", "1"},
                 {"prim_localacktout", "16"},
                 {"alt_locallid", "0"},
                 {"ip_cm.majv", "0"},
                 {"ip_cm.minv", "0"},
                 {"ip_cm.ipv", "4"},
                 {"ip_cm.sport", "4660"},
                 {"ip_cm.sip4", "10.0.0.2"},
                 {"ip_cm.dip4", "10.0.0.1"},
                 {"ip_cm.private", in_hex(padded("hello", 56))}});
  expect_fields(packets[1], "cm.rep.",
                {{"remotecommid", client_id},
                 {"localqpn", decimal(sides.server.qp.number())},
                 {"startpsn", client_psn},
                 {"initdepth", "5"},
                 {"respres", "9"},
                 {"tgtackdelay", decimal(server.device.info().ack_delay)},
                 {"rnrretrcount", "2"},
                 {"srq", "1"},
                 {"e2eflowctrl", "0"},
                 {"localcaguid", decimal(server.device.info().node_guid)},
                 {"private", in_hex(padded("welcome", 196))}});
  EXPECT_EQ(packets[1]["mad.transactionid"], packets[0]["mad.transactionid"]);
  expect_fields(packets[2], "cm.rtu.", {{"localcommid", client_id}, {"remotecommid", server_id}});
  expect_fields(packets[5], "cm.",
                {{"dreq.localcommid", client_id},
                 {"dreq.remotecommid", server_id},
                 {"req.remoteqpneecn", decimal(sides.server.qp.number())}});
  expect_fields(packets[6], "cm.drsp.", {{"localcommid", server_id}, {"remotecommid", client_id}});
}

TEST_F(Dissected, RequestsThatAreRejected) {
  const Side asking = ask({.private_data = "knock"});
  server.expect(request).request.reject("go away");
  client.expect(rejected, Cause::peer);
  const Connection unheard = client.manager.connect(
      {.transport = Transport::uc, .number = Qpn{77}},
      {.address = socket("[fd00::1]:80"), .gid = server.target().gid, .source = socket("[fd00::2]:81")});
  client.expect(rejected, Cause::no_listener);

  std::vector<Fields> packets = dissect();
  ASSERT_EQ(packets.size(), 4);
  expect_fields(packets[0], "cm.req.",
                {{"serviceid", decimal(service)}, {"private", in_hex(padded("knock", 92))}});
  expect_fields(packets[1], "cm.rej.",
                {{"remotecommid", packets[0]["cm.req"]},
                 {"msgrej", "0"},
                 {"reason", "28"},
                 {"rejinfolen", "0"},
                 {"private", in_hex(padded("go away", 148))}});
  expect_fields(
      packets[2], "cm.req.",
      {{"transpsvctype", "1"}, {"ip_cm.ipv", "6"}, {"ip_cm.sip6", "fd00::2"}, {"ip_cm.dip6", "fd00::1"}});
  expect_fields(packets[3], "cm.rej.", {{"remotecommid", packets[2]["cm.req"]}, {"reason", "8"}});
}

// Wireshark 4.0 reads these two from the wrong bytes.
TEST_F(ScriptedPeer, IsToldTheFlowLabelAndTheRate) {
  PathRecord path = server.device.port(1).find_path(client.device.port(1).gid(), patience);
  path.flow_label = 0xabcde;
  path.rate_mbps = 10'000;
  const Connection asking =
      server.manager.connect({.number = Qpn{77}}, {.service_id = service, .path = path});
  const Packet asked = hear(Message::req);
  EXPECT_EQ(asked.get(req::flow_label), 0xabcde);
  EXPECT_EQ(asked.get(req::rate), 3);
}

TEST_F(ScriptedPeer, LooksUpAService) {
  const Listener lookups = server.manager.listen({.service_id = 53, .transport = Transport::ud});
  Packet lookup = Packet::of(Message::sidr_req).set(local_id, 0xa1b2c3d4).set(transaction, 7);
  tell(lookup.set(sidr_req::pkey, 0xffff).set(sidr_req::service, 53).set_data(sidr_req::data, "where"));
  ConnectionEvent asked = server.expect(request);
  EXPECT_EQ(asked.private_data, padded("where", 216));
  asked.request.accept({.transport = Transport::ud, .number = Qpn{0xabcdef}, .qkey = 0x01234567},
                       {.private_data = "here"});
  const Packet found = hear(Message::sidr_rep);
  EXPECT_EQ((std::vector{found.get(transaction), found.get(local_id), found.get(sidr_rep::status),
                         found.get(sidr_rep::qpn), found.get(sidr_rep::service), found.get(sidr_rep::qkey)}),
            (std::vector<u64>{7, 0xa1b2c3d4, 0, 0xabcdef, 53, 0x01234567}));
  EXPECT_EQ(found.data(sidr_rep::data), padded("here", 136));
}

TEST_F(ScriptedPeer, AnswersALookup) {
  const Connection lookup =
      server.manager.connect({.transport = Transport::ud}, client.target(), {.private_data = "where"});
  const Packet asked = hear(Message::sidr_req);
  EXPECT_EQ(asked.get(sidr_req::pkey), 0xffff);
  EXPECT_EQ(asked.get(sidr_req::service), service);
  EXPECT_EQ(asked.data(sidr_req::data), padded("where", 216));
  Packet found =
      Packet::of(Message::sidr_rep).set(local_id, asked.get(local_id)).set(sidr_rep::service, service);
  tell(found.set(sidr_rep::qpn, 0xabcdef).set(sidr_rep::qkey, 0x01234567).set_data(sidr_rep::data, "here"));
  EXPECT_EQ(server.expect(established).private_data, padded("here", 136));
  EXPECT_EQ(lookup.info().peer_qpn, Qpn{0xabcdef});
  EXPECT_EQ(lookup.info().peer_qkey, 0x01234567);
}

}  // namespace
}  // namespace barehca::test
