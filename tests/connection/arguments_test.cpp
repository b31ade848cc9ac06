// A mistake gets an error that names it, and costs neither the request nor the queue pair.
#include "tests/connection/hosts.hpp"

namespace barehca::test {
namespace {

testing::AssertionResult is_invalid(const std::function<void()>& action, std::string_view words) {
  return fails(action, std::errc::invalid_argument, words);
}

TEST(SocketAddresses, AreReadAsPeopleWriteThem) {
  EXPECT_EQ(socket(" 10.0.0.2 : 7471\r\n").text(), "10.0.0.2:7471");
  EXPECT_EQ(socket("[FD00::2]:65535").text(), "[fd00::2]:65535");
  EXPECT_EQ(socket(":80"), (SocketAddress{.port = 80}));
  EXPECT_EQ(socket(socket(":80").text()), socket(":80"));
  for (const char* text : {"", "10.0.0.2", "fd00::2:80", "[fd00::2]"})
    EXPECT_TRUE(is_invalid([&] { socket(text); }, "is not an address with a port")) << text;
  for (const char* text : {"10.0.0.2:", "10.0.0.2:65536", "10.0.0.2:-1", "10.0.0.2:http"})
    EXPECT_TRUE(is_invalid([&] { socket(text); }, "is not a port")) << text;
  EXPECT_TRUE(is_invalid([] { socket("server:80"); }, "is not an IP address"));
  EXPECT_TRUE(is_invalid([] { socket("10.0.0.2:\x1b[2J"); }, "\\x1b"));
}

TEST_F(Connections, ListenNamesWhatIsWrong) {
  const auto listening = [&](const ListenOptions& options) {
    return [&, options] { server.manager.listen(options); };
  };
  EXPECT_TRUE(is_invalid(listening({}), "neither address nor service_id"));
  EXPECT_TRUE(is_invalid(listening({.address = socket(":1"), .service_id = 1}), "both name the service"));
  EXPECT_TRUE(
      is_invalid(listening({.address = socket(":1"), .port_space = PortSpace{6}}), "port_space is 0x6"));
  EXPECT_TRUE(is_invalid(listening({.service_id = 1, .backlog = 0}), "backlog"));
  EXPECT_TRUE(is_invalid(listening({.service_id = 1, .backlog = 4097}), "4096"));

  const Listener taken = ConnectionManager{server.device}.listen({.address = socket("10.0.0.1:80")});
  for (const ListenOptions& options :
       {ListenOptions{.service_id = service}, ListenOptions{.service_id = taken.service_id()},
        ListenOptions{.address = socket(":80")}, ListenOptions{.address = socket("0.0.0.0:80")}}) {
    EXPECT_TRUE(fails(listening(options), std::errc::address_in_use, "has a listener already"));
  }
}

TEST_F(Connections, ConnectNamesWhatIsWrong) {
  QueuePair qp = client.make_qp();
  const auto connecting = [&](const Target& target, const ConnectionOptions& options = {}) {
    return [&, target, options] { client.manager.connect(qp, target, options); };
  };
  const Target good = server.target();
  const Target by_address{.address = socket("10.0.0.1:80"), .gid = good.gid};
  const std::string data(93, 'x');
  EXPECT_TRUE(is_invalid(connecting({.gid = good.gid}), "neither address nor service_id"));
  EXPECT_TRUE(is_invalid(connecting({.service_id = 1}), "give its gid or a path"));
  EXPECT_TRUE(is_invalid(connecting({.gid = Gid{}, .service_id = 1}), "not a port's GID"));
  EXPECT_TRUE(is_invalid(connecting({.service_id = 1, .path = PathRecord{}}), "use find_path()"));
  EXPECT_TRUE(is_invalid(connecting({.address = socket("10.0.0.1:0")}), "port 0"));
  EXPECT_TRUE(is_invalid(connecting({.address = socket(":80")}), "names no host"));
  EXPECT_TRUE(
      is_invalid(connecting({.gid = good.gid, .service_id = 1, .source = socket(":1")}), "leave source out"));
  EXPECT_TRUE(is_invalid(connecting({.address = by_address.address, .source = socket("[fd00::2]:1")}),
                         "IP versions"));
  EXPECT_TRUE(
      fails(connecting({.address = by_address.address}), std::errc::address_not_available, "set_ip()"));
  EXPECT_TRUE(is_invalid(connecting(good, {.private_data = data}), "93 bytes, but a request holds 92"));
  EXPECT_TRUE(is_invalid(connecting(by_address, {.private_data = {data.data(), 57}}), "holds 56"));
  EXPECT_TRUE(is_invalid(connecting(good, {.initiator_depth = 129}), "initiator_depth"));
  EXPECT_TRUE(is_invalid(connecting(good, {.responder_resources = 17}), "responder_resources"));
  EXPECT_TRUE(is_invalid(connecting(good, {.retry_count = 8}), "retry_count"));
  EXPECT_TRUE(is_invalid(connecting(good, {.message_timeout = 0s}), "message_timeout"));
  EXPECT_TRUE(is_invalid(connecting(good, {.message_retries = 16}), "message_retries"));
  EXPECT_TRUE(is_invalid([&] { server.manager.connect(qp, good); }, "another device"));
  EXPECT_TRUE(is_invalid([&] { client.manager.connect(QpDescription{}, good); }, "the queue pair's number"));

  PathRecord foreign = client.device.port(1).find_path(*good.gid, patience);
  foreign.pkey = 0x8123;
  EXPECT_TRUE(is_invalid(connecting({.service_id = 1, .path = foreign}), "partition 0x8123"));
  EXPECT_EQ(client.counters().open, 0);
  EXPECT_TRUE(stays_quiet());

  qp.modify({.state = QpState::error});
  EXPECT_TRUE(is_invalid(connecting(good), "modify it to reset"));
}

TEST_F(Connections, ARequestSurvivesAWrongAnswer) {
  Sides sides{ask(), {server.make_qp(), server.expect(request).request}};
  Connection& pending = sides.server.connection;
  QueuePair& qp = sides.server.qp;
  QueuePair unreliable = server.make_qp(Transport::uc);
  const std::string data(197, 'x');
  EXPECT_TRUE(is_invalid([&] { pending.accept(unreliable); }, "the request is for RC"));
  EXPECT_TRUE(is_invalid([&] { pending.accept(qp, {.private_data = data}); }, "a reply holds 196"));
  EXPECT_TRUE(is_invalid([&] { pending.accept(qp, {.responder_resources = 17}); }, "responder_resources"));
  EXPECT_TRUE(is_invalid([&] { pending.reject({data.data(), 149}); }, "a rejection holds 148"));
  EXPECT_TRUE(is_invalid([&] { (void)pending.step_to(QpState::error); }, "ask for init"));
  EXPECT_TRUE(is_invalid([&] { sides.client.connection.reject(); }, "not yet answered"));

  constexpr u32 init_to_ready_to_receive = 0x1a;
  server.device.model()->fail_next_command(init_to_ready_to_receive, 1);
  EXPECT_THROW(pending.accept(qp), Error);
  EXPECT_EQ(qp.state(), QpState::reset);

  pending.accept(qp);
  client.expect(established);
  EXPECT_TRUE(carries_both_ways(sides));
  QueuePair second = server.make_qp();
  EXPECT_TRUE(is_invalid([&] { pending.accept(second); }, "not yet answered"));
}

}  // namespace
}  // namespace barehca::test
