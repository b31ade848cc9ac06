// Agents, transaction ids, timeouts and the subnet manager's file.
#include <fcntl.h>
#include <poll.h>

#include "lib/agent/directed_route.hpp"
#include "lib/management/inbox.hpp"
#include "tests/management/channels.hpp"

namespace barehca::test {
namespace {

using mad::Attribute;

const Peer by_directed_route{.address = {.lid = mad::permissive_lid}};

/// As a program writes one.
Mad directed(Method method, Attribute attribute, const std::vector<u8>& ports) {
  return agent::make_directed_request(method, attribute, 0, ports).set(header.hop_pointer, 0);
}

Registration subnet_manager(mad::Class kind, Method method) {
  return {.management_class = value_of(kind), .class_version = 1, .methods = 1U << value_of(method)};
}

bool is_readable(const Channel& channel) {
  pollfd watched{.fd = channel.descriptor(), .events = POLLIN};
  return poll(&watched, 1, 0) == 1;
}

TEST_F(Channels, ResponsesFindTheirAgentsThoughTheyUseOneId) {
  server->add_agent(serving_gets());
  const std::array agents{client->add_agent({}), client->add_agent({})};
  for (const u32 agent : agents) {
    client->send(message_to(qp1_of(high), vendor_get(7).set(header.modifier, agent), agent), patient);
  }
  const std::array requests{next(*server), next(*server)};
  EXPECT_EQ(requests[0].peer.address.lid, low.port(1).info().lid);
  for (const std::size_t i : {1, 0}) {
    server->send(as_response(requests[i]), {});
    const Message response = next(*client);
    EXPECT_EQ(response.agent, agents[i]);
    EXPECT_EQ(packet_of(response).get(header.modifier), agents[i]);
    EXPECT_EQ(static_cast<u32>(packet_of(response).get(header.transaction)), 7);
  }
}

TEST_F(Channels, RequestIsRepeatedAndThenComesBackTimedOut) {
  server->add_agent(serving_gets());
  client->add_agent({});
  const Message request = message_to(qp1_of(high), vendor_get(7));
  client->send(request, patient);
  EXPECT_EQ(error_of([&] { client->send(request, patient); }), std::errc::invalid_argument);

  const Message back = next(*client);
  EXPECT_TRUE(back.timed_out);
  EXPECT_EQ(back.peer.address, request.peer.address);
  ASSERT_EQ(back.bytes.size(), 24);
  for (u32 copy = 0; copy < patient.retries; ++copy) next(*server);
  const Message last = next(*server);
  EXPECT_EQ(packet_of(last).get(header.transaction), packet_of(back).get(header.transaction));
  EXPECT_FALSE(server->wait(1s));

  const u64 before = dropped(low);
  server->send(as_response(last), {});
  EXPECT_FALSE(client->wait(1s)) << "the response is too late";
  EXPECT_EQ(dropped(low), before + 1);
}

TEST_F(Channels, RequestsGoByClassVersionMethodAndOui) {
  const u32 agent = server->add_agent(serving_gets());
  EXPECT_EQ(error_of([&] { Channel{high, 1}.add_agent(serving_gets()); }), std::errc::address_in_use);
  Channel{high, 2}.add_agent(serving_gets());
  client->add_agent({});
  const auto status_for = [&](const Mad& request) {
    client->send(message_to(qp1_of(high), request), patient);
    return packet_of(next(*client)).get(header.status);
  };
  Mad other_oui = vendor_get(1);
  other_oui.bytes[headers_size - 1] ^= 1;
  EXPECT_EQ(status_for(other_oui), mad::status_unsupported);
  EXPECT_EQ(status_for(vendor_get(2).set(header.method, Method::set)), mad::status_unsupported);
  EXPECT_EQ(status_for(vendor_get(3).set(header.class_version, 2)), mad::status_unsupported);
  server->remove_agent(agent);
  EXPECT_EQ(status_for(vendor_get(4)), mad::status_unsupported);
  EXPECT_FALSE(server->wait({}));
}

TEST_F(Channels, GlobalRouteComesBackAsTheWayToTheSender) {
  server->add_agent(serving_gets());
  client->add_agent({});
  Peer peer = qp1_of(high);
  peer.address.global = {.destination = high.port(1).gid(), .traffic_class = 3, .flow_label = 0x12345};
  client->send(message_to(peer, vendor_get(1)), patient);
  const Message request = next(*server);
  const GlobalRoute back = request.peer.address.global.value();
  EXPECT_EQ(back.destination, low.port(1).gid());
  EXPECT_EQ(back.flow_label, 0x12345);
  server->send(as_response(request), {});
  EXPECT_FALSE(next(*client).timed_out);
}

TEST_F(Channels, RefusesWhatCannotBeSent) {
  client->add_agent({});
  const auto refusal = [&](const std::function<void(Message&)>& spoil) {
    Message message = message_to(qp1_of(high), vendor_get(1));
    spoil(message);
    return error_of([&] { client->send(message, patient); });
  };
  constexpr auto invalid = std::errc::invalid_argument;
  EXPECT_EQ(refusal([](Message& it) { it.agent = 1; }), invalid);
  EXPECT_EQ(refusal([](Message& it) { it.agent = Channel::max_agents; }), invalid);
  EXPECT_EQ(refusal([](Message& it) { it.bytes.resize(headers_size - 1); }), invalid);
  EXPECT_EQ(refusal([](Message& it) { it.bytes.resize(257); }), invalid);
  EXPECT_EQ(refusal([](Message& it) { it.peer.address.service_level = 16; }), invalid);
  EXPECT_EQ(refusal([](Message& it) { it.peer.pkey_index = 0xffff; }), invalid);
  EXPECT_EQ(refusal([](Message& it) { it = message_to(by_directed_route, directed(Method::get, {}, {2})); }),
            invalid);
  EXPECT_FALSE(client->wait(1s)) << "nothing is left to time out";

  for (u32 agent = 1; agent < Channel::max_agents; ++agent) EXPECT_EQ(client->add_agent({}), agent);
  EXPECT_EQ(error_of([&] { client->add_agent({}); }), std::errc::not_enough_memory);
}

TEST_F(Channels, ProgramThatTakesNothingHoldsABoundedBacklog) {
  constexpr u32 room = management::Inbox::full_at_bytes / mad::Header::size, too_many = 128;
  server->add_agent(serving_gets());
  const agent::Route route{.lid = high.port(1).info().lid, .qpn = Qpn{1}};
  const u64 before = dropped(high);
  for (u32 id = 1; id <= room + too_many; ++id) {
    agent_of(low).send(vendor_get(id), route);
    if (id % 64 == 0) run_for(10us);
  }
  run_for(100ms);
  u32 held = 0;
  for (; is_readable(*server); ++held) ASSERT_TRUE(server->receive(SIZE_MAX));
  EXPECT_EQ(held, room);
  EXPECT_EQ(dropped(high) - before, too_many);
}

TEST_F(Channels, ManagerAnswersSmInfoFromItsOwnHostAndFromAfar) {
  server->add_agent(subnet_manager(mad::Class::directed_route, Method::get));
  Channel beside{high, 1};
  for (const auto& [asker, route] : {std::pair{&beside, std::vector<u8>{}}, {&*client, {1}}}) {
    asker->add_agent({});
    asker->send(message_to(by_directed_route, directed(Method::get, Attribute::sm_info, route)), patient);
    Message response = as_response(next(*server));
    header.returning.write(response.bytes.data(), true);
    response.bytes[mad::data_offset] = 42;
    server->send(response, {});
    EXPECT_EQ(next(*asker).bytes.at(mad::data_offset), 42);
  }
}

TEST_F(Channels, OwnFirmwareAnswersARouteOfNoHopsOnlyWithItsMKey) {
  constexpr u64 key = 0xfeed;
  server->add_agent({});
  const auto ask = [&](const Mad& request) {
    server->send(message_to(by_directed_route, request), patient);
    return next(*server);
  };
  Mad get = directed(Method::get, Attribute::port_info, {});
  auto port = packet_of(ask(get)).part<mad::PortInfo>(mad::data_offset);
  EXPECT_EQ(port.get(mad::port_info.lid), high.port(1).info().lid);
  port.set(mad::port_info.state, PortState{}).set(mad::port_info.physical_state, 0);
  port.set(mad::port_info.m_key, key).set(mad::port_info.m_key_protection, 2);
  ask(Mad{get}.set(header.method, Method::set).set_part(mad::data_offset, port));

  EXPECT_TRUE(ask(get).timed_out);
  EXPECT_FALSE(ask(get.set(header.m_key, key)).timed_out);
}

TEST_F(Channels, PortSaysIsSmWhileItsFileIsOpenAndTheManagerGetsTheTrap) {
  client->add_agent(subnet_manager(mad::Class::lid_routed, Method::trap));
  const std::string path = barehca_private::subnet_manager_file(high, 1);
  const auto says_is_sm = [&](u8 port) {
    run_for(500ms);
    return (high.port(port).info().capability_mask & mad::capability_is_sm) != 0;
  };
  EXPECT_FALSE(says_is_sm(1));
  Descriptor file{::open(path.c_str(), O_NONBLOCK)};
  ASSERT_TRUE(file);

  constexpr u16 capabilities_changed = 144;
  Message trap = next(*client);
  EXPECT_EQ(trap.peer.address.lid, high.port(1).info().lid);
  EXPECT_EQ(load_be<u16>(&trap.bytes[mad::data_offset + 4]), capabilities_changed);
  header.method.write(trap.bytes.data(), Method::trap_repress);
  client->send(trap, {});
  EXPECT_FALSE(client->wait(10s)) << "it is repressed";
  EXPECT_TRUE(says_is_sm(1));
  EXPECT_FALSE(says_is_sm(2));

  file = {};
  EXPECT_FALSE(says_is_sm(1));
}

TEST_F(Channels, FailureOfTheCardEndsTheWait) {
  client->add_agent({});
  model->fail_card();
  EXPECT_TRUE(client->wait(1min));
  EXPECT_TRUE(is_readable(*client));
  EXPECT_EQ(error_of([&] { client->receive(SIZE_MAX); }), std::errc::io_error);
  EXPECT_EQ(error_of([&] { client->add_agent({}); }), std::errc::io_error);
}

TEST_F(Channels, DoesNotKeepItsDeviceOpen) {
  high = {};
  EXPECT_TRUE(within(1min, [&] { return low.port(1).info().state == PortState::down; }));
  EXPECT_EQ(error_of([&] { server->add_agent({}); }), std::errc::io_error);
}

}  // namespace
}  // namespace barehca::test
