// Wireshark's dissector judges the packets on a cable.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "tests/model/transport/fabric.hpp"

namespace barehca::model::transport {
namespace {

struct Tshark : ActiveFabric {
  Tshark() {
    // Zeros, so that no guess of tshark's at an upper protocol finds one in random payloads.
    for (FakeCard* card : {&a, &b}) std::fill(card->memory.begin(), card->memory.end(), 0);
    cable.capture(path);
  }
  ~Tshark() override { std::remove(path.c_str()); }

  /// One line for each packet, with the given fields of the InfiniBand dissector.
  [[nodiscard]] std::string decode(const std::vector<std::string>& fields,
                                   const std::string& filter = "infiniband") const {
    // Its guess at RPC over RDMA reads past the end of any short send, and then calls the packet malformed.
    std::string command =
        "tshark -n --disable-protocol rpcordma -r \"$CAPTURE\" -T fields -E separator=, -Y '" + filter + "'";
    for (const std::string& field : fields) command += " -e infiniband." + field;
    setenv("CAPTURE", path.c_str(), 1);
    std::FILE* const output = popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor): fixed text
    std::string text;
    for (int letter = 0; output != nullptr && (letter = std::fgetc(output)) != EOF;)
      text += static_cast<char>(letter);
    EXPECT_TRUE(output != nullptr && pclose(output) == 0) << "tshark failed; is it installed?";
    return text;
  }

  void TearDown() override {
    EXPECT_EQ(decode({"bth.psn"}, "_ws.malformed || _ws.expert.severity >= warning || !infiniband"), "");
    ActiveFabric::TearDown();
  }

  void exchange(const SendRequest& request, u32 size) {
    client->post(request, buffer(0, size));
    settle();
  }

  std::string path = testing::TempDir() + "barehca-capture-" + std::to_string(getpid()) + ".pcap";
};

TEST_F(Tshark, ReliableConnection) {
  connect(Service::rc);
  server->post_receive(buffer(0, 4096));
  exchange({}, 2049);
  exchange(rdma(Operation::write, 0x100), 8);
  exchange(rdma(Operation::read, 0x200), 2100);
  exchange(rdma(Operation::fetch_add, 0x300), 8);
  exchange({}, 0);
  // Opcode, PSN, length in words, padding, RDMA length, AETH syndrome.
  EXPECT_EQ(decode({"bth.opcode", "bth.psn", "lrh.pktlen", "bth.padcnt", "reth.dmalen", "aeth.syndrome"}),
            "0,16777214,262,0,,\n"
            "1,16777215,262,0,,\n"
            "2,0,7,3,,\n"
            "17,0,7,0,,31\n"
            "10,1,12,0,8,\n"
            "17,1,7,0,,31\n"
            "12,2,10,0,2100,\n"
            "13,2,263,0,,31\n"
            "14,3,262,0,,\n"
            "15,4,20,0,,31\n"
            "20,5,13,0,,\n"
            "18,5,9,0,,31\n"
            "4,6,6,0,,\n"
            "17,6,7,0,,46\n");
}

TEST_F(Tshark, UnreliableConnection) {
  connect(Service::uc);
  exchange({}, 1028);
  exchange(rdma(Operation::write_immediate, 0x100), 1028);
  EXPECT_EQ(
      decode({"bth.opcode", "bth.psn", "lrh.pktlen", "lrh.slid", "lrh.dlid", "bth.destqp", "reth.r_key"}),
      "32,16777214,262,16,32,0xc80400,\n"
      "34,16777215,7,16,32,0xc80400,\n"
      "38,0,266,16,32,0xc80400,0x00001234\n"
      "41,1,8,16,32,0xc80400,\n");
}

TEST_F(Tshark, Datagrams) {
  connect(Service::ud);
  SendRequest request = datagram_to(lid_b, server->qpn);
  exchange(request, 100);
  request.operation = Operation::send_immediate;
  request.path.has_grh = true;
  exchange(request, 100);
  EXPECT_EQ(decode({"bth.opcode", "bth.psn", "lrh.pktlen", "deth.q_key", "grh.paylen", "grh.sgid"}),
            "100,16777214,33,0x0000000011223344,,\n"
            "101,16777215,44,0x0000000011223344,128,fe80::2:c902:0:a001\n");
}

TEST_F(Tshark, Management) {
  connect(Service::smi);
  RawSend{0, lid_b, smp(a, get, 0x11)}.post_on(*client);
  RawSend{0, lid_b, smp(a, get, port_info_id)}.post_on(*client);
  settle();
  connect(Service::gsi);
  Mad request = make_mad(0x04, get, 0x12);
  request[mad_data + 1] = 1;
  RawSend{1, lid_b, a.engine.process_mad(1, request, {}).value()}.post_on(*client);
  settle();
  EXPECT_EQ(decode({"bth.opcode", "lrh.pktlen", "lrh.vl", "nodeinfo.portguid", "portinfo.lid",
                    "portinfo.portstate", "portinfo.neighbormtu", "portcounters.portxmitpkts"}),
            "100,72,0x0f,0x0002c9020000a001,,,,\n"
            "100,72,0x0f,,0x0010,0x04,0x04,\n"
            "100,72,0x00,,,,,2\n");
}

}  // namespace
}  // namespace barehca::model::transport
