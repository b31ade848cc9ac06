#include "tests/model/transport/fabric.hpp"

namespace barehca::model::transport {

void Tap::receive(ConstBytes bytes) {
  const bool lost = deaf || lose.contains(seen.size());
  if (wire::Packet packet; wire::parse(bytes, packet) == wire::ParseError::none) {
    seen.push_back(static_cast<const wire::Headers&>(packet));
  }
  if (!lost) port_.receive(bytes);
}

Kinds Tap::kinds() const {
  Kinds result;
  for (const wire::Headers& headers : seen) result.push_back(headers.bth.kind);
  return result;
}

std::vector<u8> build_packet(const wire::Headers& headers, ConstBytes payload) {
  std::vector<u8> bytes(wire::max_packet_size);
  std::copy(payload.begin(), payload.end(), wire::write_headers(bytes, headers, payload.size()).begin());
  bytes.resize(wire::seal(bytes));
  return bytes;
}

Mad make_mad(u8 management_class, u8 method, u16 attribute, u32 modifier) {
  Mad mad{1, management_class, 1, method};
  store_be<u16>(&mad[16], attribute);
  store_be<u32>(&mad[20], modifier);
  return mad;
}

Mad smp(FakeCard& card, u8 method, u16 attribute, u32 modifier, const std::vector<u8>& data) {
  Mad request = make_mad(0x01, method, attribute, modifier);
  std::copy(data.begin(), data.end(), &request[mad_data]);
  return card.engine.process_mad(1, request, {.check_m_key = false}).value();
}

u16 status_of(const Mad& mad) { return load_be<u16>(&mad[4]); }

u16 edit_port(FakeCard& card, u32 port, const std::function<void(u8*)>& edit) {
  const Mad current = smp(card, get, port_info_id, port);
  std::vector<u8> info(&current[mad_data], &current[mad_data + 64]);
  info[32] &= 0xf0;  // leave the logical and physical states alone
  info[33] = 0;
  edit(info.data());
  return status_of(smp(card, set, port_info_id, port, info));
}

u16 set_state(FakeCard& card, u32 port, PortState state) {
  return edit_port(card, port, [&](u8* info) { info[32] |= static_cast<u8>(state); });
}

RawSend::RawSend(u32 qpn, u16 dlid, const Mad& mad)
    : headers{.lrh = {.virtual_lane = qpn == 0 ? wire::management_lane : u8{0},
                      .dlid = dlid,
                      .slid = dlid == 0xffff ? dlid : u16{0}},
              .bth = {.transport = wire::Transport::ud, .pkey = 0xffff, .destination_qpn = qpn},
              .deth = {test_qkey, qpn}},
      payload{mad.begin(), mad.end()},
      control{.dlid = dlid, .vl15 = qpn == 0, .keep_source_lid = dlid == 0xffff} {}

void RawSend::post_on(FakeQp& qp) const {
  std::vector<u8> bytes = build_packet(headers, payload);
  store<u32>(&bytes[bytes.size() - wire::icrc_size], 0);
  SegmentList data;
  data.add_inline(bytes);
  qp.post({.raw = control}, data);
}

Fabric::Fabric() {
  for (FakeCard* card : {&a, &b}) {
    world.random().fill(card->memory);
    card->engine.open_port(1, {});
    card->engine.open_port(2, {});
  }
  world.run_for(Cable::training_time);
}

void Fabric::TearDown() {
  for (const Report& report : world.rules().reports()) ADD_FAILURE() << report.text();
}

void Fabric::activate() {
  for (const auto& [card, lid] : {std::pair{&a, lid_a}, std::pair{&b, lid_b}}) {
    for (const u32 port : {1U, 2U}) {
      const auto port_lid = static_cast<u16>(lid + 4 * (port - 1));
      EXPECT_EQ(0, edit_port(*card, port, [&](u8* info) {
                  store_be<u16>(info + 16, port_lid);
                  store_be<u16>(info + 18, lid_a);  // the subnet manager's
                  info[36] = 0x40;                  // neighbour MTU 2048
                }));
      EXPECT_EQ(0, set_state(*card, port, PortState::armed));
      EXPECT_EQ(0, set_state(*card, port, PortState::active));
    }
  }
}

void Fabric::expect_report(const Rule& rule) {
  EXPECT_EQ(world.rules().count(rule.name), 1U) << rule.name;
  EXPECT_EQ(world.rules().reports().size(), 1U) << rule.name;
  world.rules().clear();
}

QpAttributes Fabric::attributes_to(u16 dlid) {
  return {.path = {.dlid = dlid, .ack_timeout = 10, .rnr_retries = 7},
          .qkey = test_qkey,
          .mtu = 1024,
          .retries = 7,
          .reads_in_flight = 4,
          .messages_in_flight = 512,
          .ack_interval = 1024,
          .may_write = true,
          .may_read = true,
          .may_atomic = true,
          .min_rnr_timer = 14,  // 1.28 ms
          .responder_depth = 4,
          .allow_write = true,
          .allow_read = true,
          .allow_atomic = true};
}

FakeQp& Fabric::make_qp(FakeCard& card, Service service, const QpAttributes& attributes,
                        FakeQp::ReceiveQueue* srq) {
  return qps.emplace_back(card, service, attributes, srq);
}

void Fabric::connect(Service service, const std::function<void(QpAttributes&)>& adjust) {
  const auto make = [&](FakeCard& card, u16 dlid) {
    QpAttributes attributes = attributes_to(dlid);
    if (adjust) adjust(attributes);
    return &make_qp(card, service, attributes);
  };
  client = make(a, lid_b);
  server = make(b, lid_a);
  client->start(server->qpn, first_psn);
  server->start(client->qpn, first_psn);
}

SendRequest rdma(Operation operation, u64 address, u32 key) {
  return {.operation = operation, .remote_address = address, .remote_key = key};
}

SendRequest datagram_to(u16 dlid, u32 qpn) {
  return {.path = {.dlid = dlid}, .remote_qpn = qpn, .qkey = test_qkey};
}

}  // namespace barehca::model::transport
