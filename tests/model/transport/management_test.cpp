// Ports, QP0 and QP1, and the firmware's agents. Offsets are those of the specification's tables.
#include "lib/model/transport/rules.hpp"
#include "tests/model/transport/fabric.hpp"

namespace barehca::model::transport {
namespace {

using PortEvents = std::vector<std::pair<u32, bool>>;
constexpr u16 invalid_value = 0x1c, unsupported = 0x0c;

std::vector<u8> data_of(const Mad& mad, u32 offset, u32 length) {
  return {&mad[mad_data + offset], &mad[mad_data + offset + length]};
}

struct Management : Fabric {
  std::optional<Mad> with_key(u8 method, u64 key) {
    Mad request = make_mad(0x01, method, port_info_id);
    store_be<u64>(&request[24], key);
    return b.engine.process_mad(1, request, {.source_lid = 0x77});
  }

  void protect(u8 level, u16 lease) {
    edit_port(b, 1, [&](u8* info) {
      store_be<u64>(info, 0xabcd);
      store_be<u16>(info + 26, lease);
      info[34] = static_cast<u8>(level << 6);
    });
  }

  Mad counters(FakeCard& card, u8 method = get, u16 selected = 0) {
    Mad request = make_mad(0x04, method, 0x12);
    request[mad_data + 1] = 1;
    store_be<u16>(&request[mad_data + 2], selected);
    return card.engine.process_mad(1, request, {}).value();
  }
};

TEST_F(Management, NodeInfoAndDescription) {
  const Mad answer = smp(a, get, 0x11);
  EXPECT_EQ(answer[3], 0x81);
  EXPECT_EQ(
      data_of(answer, 0, 40),
      (std::vector<u8>{1, 1, 1,    2, 0, 2, 0xc9, 2, 0, 0,  0xa0, 3,    0, 2, 0xc9, 2,    0, 0, 0xa0, 0,
                       0, 2, 0xc9, 2, 0, 0, 0xa0, 1, 0, 64, 0x62, 0x74, 0, 0, 0,    0xa0, 1, 0, 2,    0xc9}));
  EXPECT_STREQ(reinterpret_cast<const char*>(&smp(a, get, 0x10)[mad_data]),
               "MT25204 InfiniHostLx Mellanox Technologies");
  EXPECT_EQ(status_of(smp(a, set, 0x11)), unsupported);
}

TEST_F(Management, PortInfoBeforeAnyManager) {
  // From the GID prefix on: LID 0, 4x DDR, Init, LinkUp, neighbour MTU 512, four VLs, 32 GUIDs.
  EXPECT_EQ(data_of(smp(a, get, port_info_id), 8, 44),
            (std::vector<u8>{0xfe, 0x80, 0, 0, 0, 0,    0, 0, 0, 0,    0,    0, 0x02, 0x51, 0x0a,
                             0x68, 0,    0, 0, 0, 1,    3, 3, 2, 0x32, 0x52, 0, 0x23, 0x20, 0x30,
                             0,    8,    8, 4, 0, 0x30, 0, 0, 0, 0,    0,    0, 32,   0}));
  EXPECT_TRUE(a.port_events.empty()) << "reaching Init is not announced";
}

TEST_F(Management, TrainingTakesTimeAndBothEnds) {
  activate();
  a.port_events.clear();
  b.engine.close_port(1);
  world.run_for(1s);
  EXPECT_EQ(data_of(smp(a, get, port_info_id), 32, 2), (std::vector<u8>{0x31, 0x22})) << "Down, Polling";
  b.engine.open_port(1, {.link = {.widths = 1, .speeds = 1}});
  world.run_for(Cable::training_time / 2);
  EXPECT_FALSE(cable.trained());
  world.run_for(Cable::training_time);
  EXPECT_EQ(a.engine.port_state(1), PortState::init);
  EXPECT_EQ(smp(a, get, port_info_id)[mad_data + 31], 1) << "the narrower end decides";
  EXPECT_EQ(a.port_events, (PortEvents{{1, false}}));
}

TEST_F(Management, ActiveOnlyByWayOfArmed) {
  EXPECT_EQ(set_state(a, 1, PortState::active), invalid_value);
  expect_report(transport_rules.port_transition);
  EXPECT_EQ(set_state(a, 1, PortState::armed), 0);
  EXPECT_EQ(set_state(a, 1, PortState::active), 0);
  EXPECT_EQ(set_state(a, 1, PortState::down), 0);
  EXPECT_EQ(a.engine.port_state(1), PortState::init);
  EXPECT_EQ(a.port_events, (PortEvents{{1, true}, {1, false}}));
}

TEST_F(Management, APortCanBeDisabledAndEnabled) {
  edit_port(a, 1, [](u8* info) { info[33] = 0x30; });
  world.run_for(1s);
  EXPECT_EQ(b.engine.port_state(1), PortState::down);
  edit_port(a, 1, [](u8* info) { info[33] = 0x20; });
  world.run_for(1s);
  EXPECT_EQ(b.engine.port_state(1), PortState::init);
}

TEST_F(Management, ARefusedSetChangesNothing) {
  for (const auto& [offset, value] :
       {std::pair<int, u8>{36, 0x50}, {43, 0x40}, {29, 0x08}, {33, 0x50}, {16, 0xc0}}) {
    const auto spoil = [at = offset, byte = value](u8* info) {
      info[17] = 9;
      info[at] = byte;
    };
    EXPECT_EQ(edit_port(a, 1, spoil), invalid_value) << offset;
  }
  EXPECT_EQ(smp(a, get, port_info_id)[mad_data + 17], 0);
  EXPECT_EQ(status_of(smp(a, get, port_info_id, 3)), invalid_value);
}

TEST_F(Management, TablesKeepWhatIsSet) {
  const std::vector<u8> pattern{1, 2, 3, 4, 5, 6, 7, 8};
  for (const auto& [attribute, modifier] :
       {std::pair<u16, u32>{0x16, 1}, {0x14, 3}, {0x17, 0}, {0x18, 0x30000}}) {
    smp(a, set, attribute, modifier, pattern);
    EXPECT_EQ(data_of(smp(a, get, attribute, modifier), 0, 8), pattern) << attribute;
  }
  EXPECT_EQ(load_be<u64>(&smp(a, set, 0x14, 0, pattern)[mad_data]), guid_a + 1) << "the first GUID is fixed";
  EXPECT_EQ(status_of(smp(a, get, 0x16, 2)), invalid_value);
  EXPECT_EQ(status_of(smp(a, get, 0x14, 0xffffffff)), invalid_value);
  EXPECT_EQ(status_of(smp(a, get, 0x12)), unsupported) << "SwitchInfo";
}

TEST_F(Management, LeavesTheDirectedRouteToTheHost) {
  Mad request = make_mad(0x81, get, 0x11);
  request[6] = request[7] = request[129] = 1;
  const Mad answer = a.engine.process_mad(2, request, {}).value();
  EXPECT_EQ(load_be<u32>(&answer[4]), 0x0101U);
  EXPECT_EQ(answer[129], 1);
  EXPECT_EQ(answer[mad_data + 36], 2);
  EXPECT_FALSE(a.engine.process_mad(1, answer, {})) << "a response";
  EXPECT_FALSE(a.engine.process_mad(1, make_mad(0x07, get, 1), {})) << "another class";
  request[2] = 9;
  EXPECT_EQ(status_of(a.engine.process_mad(1, request, {}).value()), 0x04);
}

TEST_F(Management, EnforcesTheMKey) {
  protect(0, 0);
  EXPECT_EQ(load_be<u64>(&with_key(get, 1).value()[mad_data]), 0xabcdU);
  EXPECT_FALSE(with_key(set, 1));
  protect(1, 0);
  EXPECT_EQ(load_be<u64>(&with_key(get, 1).value()[mad_data]), 0U);
  protect(2, 5);
  EXPECT_EQ(load_be<u16>(&with_key(get, 0xabcd).value()[mad_data + 44]), 1);
  EXPECT_FALSE(with_key(get, 1));
  world.run_for(6s);
  EXPECT_TRUE(with_key(get, 1)) << "the lease ran out";
}

TEST_F(Management, TrapsRepeatUntilRepressed) {
  connect(Service::smi);
  for (u64 slot = 0; slot < 9; ++slot) server->post_receive(buffer(0, 296));
  b.engine.set_capability_mask(1, 1);
  settle();
  EXPECT_TRUE(server->received.empty()) << "there is no manager yet";

  activate();
  b.engine.set_capability_mask(1, 0x02510a6a);
  world.run_for(2500ms);
  ASSERT_EQ(server->received.size(), 3U);
  EXPECT_EQ(server->received[0].source_lid, 0);
  auto trap = load<Mad>(&b.memory[40]);
  EXPECT_EQ(trap[3], 0x05);
  EXPECT_EQ(data_of(trap, 0, 20), (std::vector<u8>{0x84, 0, 0, 1,    0, 144, 0,    0x20, 0,    0,
                                                   0,    0, 0, 0x20, 0, 0,   0x02, 0x51, 0x0a, 0x6a}));
  trap[3] = 0x07;
  b.engine.process_mad(1, trap, {});
  EXPECT_FALSE(world.next_due());

  protect(2, 0);
  with_key(get, 1);
  settle();
  EXPECT_EQ(load_be<u16>(&b.memory[40 + mad_data + 4]), 256);
  EXPECT_EQ(load_be<u16>(&b.memory[40 + mad_data + 12]), 0x77);
}

TEST_F(Management, CountsPacketsAndClearsTheSelectedCounters) {
  activate();
  connect(Service::ud);
  for (int i = 0; i < 3; ++i) client->post(datagram_to(lid_b, server->qpn), buffer(0, 100));
  settle();
  std::vector<u8> damaged = build_packet(to_b.seen[0], {});
  damaged.back() ^= 1;
  to_b.receive(damaged);
  EXPECT_EQ(load_be<u32>(&counters(a)[mad_data + 24]), 3U * 33);
  EXPECT_EQ(load_be<u32>(&counters(b)[mad_data + 36]), 3U);
  const Mad cleared = counters(b, set, 0x8000);
  EXPECT_EQ(load_be<u32>(&cleared[mad_data + 36]), 0U);
  EXPECT_EQ(load_be<u16>(&cleared[mad_data + 8]), 1);
  EXPECT_EQ(data_of(a.engine.process_mad(1, make_mad(0x04, get, 0x01), {}).value(), 0, 4),
            (std::vector<u8>{1, 1, 0, 0}));
}

TEST_F(Management, OnlySmpsCrossBeforeActive) {
  const Mad mad = make_mad(0x81, get, 0x11);
  connect(Service::smi);
  server->post_receive(buffer(0, 296));
  RawSend{0, 0xffff, mad}.post_on(*client);
  settle();
  EXPECT_EQ(server->received.at(0).source_lid, 0xffff);
  EXPECT_EQ(load<Mad>(&b.memory[40]), mad);

  connect(Service::gsi);
  RawSend{1, lid_b, mad}.post_on(*client);
  RawSend{1, lid_b, mad}.post_on(*client);
  settle();
  EXPECT_EQ(to_b.seen.size(), 1U);
  expect_report(transport_rules.port_inactive);
}

TEST_F(Management, ABadCableSparesManagementUnlessToldNotTo) {
  connect(Service::smi);
  for (const bool spare : {false, true}) {
    cable.impair({.loss = 1, .spare_management = spare});
    RawSend{0, 0xffff, make_mad(0x81, get, 0x11)}.post_on(*client);
    settle();
    EXPECT_EQ(to_b.seen.size(), spare ? 1U : 0U);
  }
}

TEST_F(Management, Qp1GetsItsSourceLidAndFindsThePKeyIndex) {
  activate();
  connect(Service::gsi);
  smp(b, set, 0x16, 0, {0xff, 0xff, 0, 0, 0x80, 0x05});
  server->post_receive(buffer(0, 296));
  RawSend send{1, lid_b, make_mad(0x04, get, 0x12)};
  send.headers.bth.pkey = 0x0005;
  send.post_on(*client);
  settle();
  EXPECT_EQ(server->received.at(0).pkey_index, 2);
  EXPECT_EQ(server->received.at(0).source_lid, lid_a);
  EXPECT_EQ(server->received.at(0).source_qpn, 1U);
}

TEST_F(Management, APeerCannotPassForTheFirmware) {
  connect(Service::smi);
  server->post_receive(buffer(0, 296));
  wire::Headers headers = RawSend{0, 0xffff, {}}.headers;
  headers.lrh.slid = 0;
  to_b.receive(build_packet(headers, a.bytes(0, 256)));
  EXPECT_TRUE(server->received.empty());
}

TEST_F(Management, TheHostSeesDatagramsOfTheWrongSize) {
  connect(Service::smi);
  for (const u32 size : {24U, 260U}) {
    server->post_receive(buffer(0, 296));
    to_b.receive(build_packet(RawSend{0, 0xffff, {}}.headers, a.bytes(0, size)));
  }
  ASSERT_EQ(statuses(server->received), (Statuses{Status::success, Status::local_length}));
  EXPECT_EQ(server->received[0].byte_count, 64U);
  EXPECT_EQ(server->qp->state(), QpState::error);
}

TEST_F(Management, EachMistakeInARawSendBreaksItsRule) {
  connect(Service::smi);
  const std::vector<std::pair<Rule, void (*)(RawSend&)>> mistakes{
      {transport_rules.raw_malformed, [](RawSend& send) { send.payload.resize(252); }},
      {transport_rules.raw_malformed, [](RawSend& send) { send.headers.bth.kind = PacketKind::send_first; }},
      {transport_rules.raw_control, [](RawSend& send) { send.control.dlid = 1; }},
      {transport_rules.raw_control, [](RawSend& send) { send.control.service_level = 1; }},
      {transport_rules.raw_lane, [](RawSend& send) { send.control.vl15 = false; }},
      {transport_rules.raw_lane, [](RawSend& send) { send.headers.lrh.virtual_lane = 0; }},
      {transport_rules.raw_source, [](RawSend& send) { send.headers.deth.source_qpn = 0x400; }},
      {transport_rules.raw_source, [](RawSend& send) { send.control.keep_source_lid = false; }},
      {transport_rules.smp_direction, [](RawSend& send) { send.payload[3] = 0x81; }},
  };
  for (const auto& [rule, spoil] : mistakes) {
    RawSend send{0, 0xffff, make_mad(0x81, get, 0x11)};
    spoil(send);
    send.post_on(*client);
    settle();
    expect_report(rule);
  }
  EXPECT_EQ(cable.packets(), 0U);
}

TEST_F(Management, AResetForgetsTheManagersSettings) {
  activate();
  a.port_events.clear();
  a.power_on_reset();
  EXPECT_FALSE(a.engine.port_is_open(1));
  EXPECT_EQ(smp(a, get, port_info_id)[mad_data + 17], 0);
  EXPECT_TRUE(a.port_events.empty());
  EXPECT_EQ(b.port_events.back(), std::pair(2U, false));
}

}  // namespace
}  // namespace barehca::model::transport
