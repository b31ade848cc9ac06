#include "tests/model/mthca/queues.hpp"

namespace barehca::model::mthca {
namespace {

// Numbers have bits above their table's index, as those in a real card's logs do.
constexpr u32 first_qpn = 0xc80404, first_cqn = 0x3e0080, first_srqn = 0x5040, first_key = 0xc2000010;

void write_link(u8* slot, u64 target, u32 opcode, u32 units) {
  Image<WqeLink> link;
  link.set(wqe_link.address_64, static_cast<u32>(target) / wqe_alignment).set(wqe_link.opcode, opcode);
  link.set(wqe_link.units, units).copy_to(slot);
}

}  // namespace

Wqe::Wqe(WqeOpcode wqe_opcode, u32 flags) : opcode{wqe_opcode}, body(SendControl::size) {
  store_be<u32>(body.data(), flags);
}

void Queues::ready() {
  open();
  map_icm(icm::qpc + icm::chunk, icm::chunk);
  map_icm(icm::rdb, icm::chunk);
  Image<Mpt> everything;
  everything.set(mpt.region, true)
      .set(mpt.physical, true)
      .set(mpt.local_read, true)
      .set(mpt.local_write, true);
  everything.set(mpt.key, first_key + objects_++).set(mpt.pd, pd).set(mpt.length, ~u64{0});
  EXPECT_EQ(create(everything), Status::ok);
  memory_key = key_of(everything);
  eq = plan_eq();
  EXPECT_EQ(create(eq), Status::ok);
  EXPECT_EQ(map_events(eq, ~u64{0}), Status::ok);
  cq = plan_cq();
  EXPECT_EQ(create(cq), Status::ok);
}

void Queues::open_port(Script& script) {
  Image<InitIb> port;
  port.set(init_ib.mtu_cap, 4).set(init_ib.port_width_cap, 3).set(init_ib.vl_cap, 4);
  port.set(init_ib.max_gids, 32).set(init_ib.max_pkeys, 64);
  EXPECT_EQ(script.command(Opcode::init_ib, port.bytes, {.modifier = 1}), Status::ok);
}

/// A subnet manager's Get and Set of PortInfo.
void Queues::set_port_state(u8 state) {
  constexpr u32 method = 3, attribute = 16, data = 64;
  const Call local{.modifier = 1, .opcode_modifier = 3};
  std::array<u8, 256> mad{1, 1, 1, 1};
  store_be<u16>(&mad[attribute], 0x15);
  EXPECT_EQ(command(Opcode::mad_ifc, mad, local), Status::ok);
  std::copy_n(host.at(outbox) + data, 64, &mad[data]);
  mad[method] = 2;
  store_be<u16>(&mad[data + 16], lid);
  mad[data + 32] = state;
  mad[data + 33] = 0;     // the physical state stays
  mad[data + 36] = 0x40;  // a neighbour MTU of 2048
  EXPECT_EQ(command(Opcode::mad_ifc, mad, local), Status::ok);
  EXPECT_EQ(host.at(outbox)[data + 32] & 0xf, state);
}

void Queues::bring_port_up() {
  constexpr u8 armed = 3, active = 4;
  far_card_.emplace(world, "sinai", CardOptions{.name = "far", .node_guid = 0x200}).open();
  cable_.emplace(world, card->port(1), far_card_->card->port(1));
  open_port(*this);
  open_port(*far_card_);
  settle();
  set_port_state(armed);
  set_port_state(active);
  settle();
}

void Queues::activate() {
  ready();
  bring_port_up();
  const auto event = poll(eq);
  ASSERT_TRUE(event);
  EXPECT_EQ(event->get(eqe.type), EventType::port_change);
  EXPECT_EQ(event->get(eqe.subtype), Eqe::port_active);
}

void Queues::connect_pair() {
  activate();
  client = plan_qp();
  server = plan_qp();
  bring_to_rts(client, server.number);
  bring_to_rts(server, client.number);
}

Image<Mpt> Queues::plan_region() {
  const u64 pages = host.allocate(2 * page_bytes);
  const u64 mtts = first_mtt + objects_ * 2 * MttEntry::size;
  store_be<u64>(icm_bytes(mtts), (pages + page_bytes) | 1);
  store_be<u64>(icm_bytes(mtts + MttEntry::size), pages | 1);
  Image<Mpt> region;
  for (const auto& flag : {mpt.region, mpt.local_read, mpt.local_write, mpt.remote_read, mpt.remote_write}) {
    region.set(flag, true);
  }
  region.set(mpt.atomic, true).set(mpt.key, first_key + objects_++).set(mpt.pd, pd);
  return region.set(mpt.start, 0x7000).set(mpt.length, 2 * page_bytes).set(mpt.mtt_address, mtts);
}

Status Queues::create(const Image<Mpt>& region) {
  return command(Opcode::sw2hw_mpt, region.bytes, {.modifier = region.get(mpt.key) & 0x1ffff});
}

u64 Queues::make_report_ring(u32 log_size) {
  const u64 start = host.allocate(Cqe::size << log_size);
  for (u32 index = 0; index < 1U << log_size; ++index)
    cqe.card_owns.write(host.at(start + index * Cqe::size), true);
  return start;
}

TestEq Queues::plan_eq(u32 log_size) {
  TestEq queue{.number = objects_++};
  queue.context.set(eqc.translate, true)
      .set(eqc.state, EqState::fired)
      .set(eqc.pd, pd)
      .set(eqc.lkey, memory_key);
  queue.context.set(eqc.start, make_report_ring(log_size)).set(eqc.log_size, log_size);
  return queue;
}

Status Queues::create(const TestEq& queue) {
  return command(Opcode::sw2hw_eq, queue.context.bytes, {.modifier = queue.number});
}

Status Queues::map_events(const TestEq& queue, u64 types) {
  return command(Opcode::map_eq, {.input = types, .modifier = queue.number});
}

std::optional<Image<Eqe>> Queues::poll(TestEq& queue) {
  const u32 index = queue.consumer % (1U << queue.context.get(eqc.log_size));
  u8* entry = host.at(queue.context.get(eqc.start) + index * Eqe::size);
  const auto event = Image<Eqe>::from(entry);
  if (event.get(eqe.card_owns)) return {};
  eqe.card_owns.write(entry, true);
  write(register_at(query_fw.eq_set_ci_address) + 8 * queue.number, ++queue.consumer);
  return event;
}

void Queues::arm(const TestEq& queue) { write(register_at(query_fw.eq_arm_address) + 4, 1U << queue.number); }

u32 Queues::take_record(RecordType type, u32 number) {
  const bool low = type == RecordType::cq_arm || type == RecordType::sq;
  const u32 index = low ? low_records_++ : records_per_uar - ++high_records_;
  Image<DoorbellRecord>{}
      .set(doorbell_record.type, type)
      .set(doorbell_record.number, number)
      .copy_to(record(index));
  return index;
}

TestCq Queues::plan_cq(u32 log_size) {
  TestCq queue{.number = first_cqn + objects_++};
  queue.context.set(cqc.cqn, queue.number).set(cqc.uar, uar).set(cqc.eqn, eq.number);
  queue.context.set(cqc.pd, pd).set(cqc.lkey, memory_key);
  queue.context.set(cqc.start, make_report_ring(log_size)).set(cqc.log_size, log_size);
  queue.context.set(cqc.consumer_record, take_record(RecordType::cq_consumer, queue.number));
  queue.context.set(cqc.arm_record, take_record(RecordType::cq_arm, queue.number));
  return queue;
}

Status Queues::create(const TestCq& queue) {
  return command(Opcode::sw2hw_cq, queue.context.bytes, {.modifier = queue.number});
}

std::optional<Image<Cqe>> Queues::poll(TestCq& queue) {
  const u32 index = queue.consumer % (1U << queue.context.get(cqc.log_size));
  u8* entry = host.at(queue.context.get(cqc.start) + index * Cqe::size);
  const auto completion = Image<Cqe>::from(entry);
  if (completion.get(cqe.card_owns)) return {};
  cqe.card_owns.write(entry, true);
  doorbell_record.counter.write(record(queue.context.get(cqc.consumer_record)), ++queue.consumer);
  return completion;
}

Image<CqDoorbell> Queues::record_arming(const TestCq& queue, ArmCommand arm_command, u32 sequence) {
  u8* arming = record(queue.context.get(cqc.arm_record));
  doorbell_record.counter.write(arming, queue.consumer);
  doorbell_record.command.write(arming, arm_command);
  doorbell_record.sequence.write(arming, sequence);
  Image<CqDoorbell> doorbell;
  doorbell.set(cq_doorbell.cqn, queue.number).set(cq_doorbell.consumer, queue.consumer);
  return doorbell.set(cq_doorbell.command, arm_command).set(cq_doorbell.sequence, sequence);
}

TestSrq Queues::plan_srq() {
  TestSrq queue{.number = first_srqn + objects_++};
  const u64 start = host.allocate(stride << log_ring);
  queue.context.set(srqc.srqn, queue.number).set(srqc.uar, uar).set(srqc.pd, pd).set(srqc.lkey, memory_key);
  queue.context.set(srqc.first_wqe, start).set(srqc.log_size, log_ring);
  queue.context.set(srqc.log_stride, log2_up(stride / wqe_unit));
  queue.context.set(srqc.record, take_record(RecordType::srq, queue.number));
  for (u64 next = 1; next < 1U << log_ring; ++next)
    write_link(slot(queue, next - 1), start + next * stride, 1, 0);
  return queue;
}

Status Queues::create(const TestSrq& queue) {
  return command(Opcode::sw2hw_srq, queue.context.bytes, {.modifier = queue.number});
}

u8* Queues::slot(const TestSrq& queue, u32 index) {
  return host.at(queue.context.get(srqc.first_wqe) + index * stride);
}

void Queues::write_scatter_list(u8* wqe, const std::vector<Image<DataSegment>>& list) {
  for (const auto& entry : list) entry.copy_to(wqe += wqe_unit);
  Image<DataSegment>{}.set(data_segment.lkey, end_of_list_key).copy_to(wqe + wqe_unit);
}

void Queues::post_receive(TestSrq& queue, u32 index) {
  write_scatter_list(slot(queue, index), {buffer()});
  doorbell_record.counter.write(record(queue.context.get(srqc.record)), ++queue.posted);
}

TestQp Queues::plan_qp(QpcService service, std::optional<u32> number) {
  TestQp qp{.number = number.value_or(first_qpn + objects_++)};
  const bool connected = service == QpcService::rc || service == QpcService::uc;
  const u64 receive_ring = host.allocate(2 * stride << log_ring);
  const u64 send_ring = receive_ring + (stride << log_ring);
  Image<Qpc>& context = qp.context;
  context.set(qpc.service, service)
      .set(qpc.migration, QpcMigration::migrated)
      .set(qpc.uar, uar)
      .set(qpc.pd, pd);
  context.set(qpc.mtu, 4).set(qpc.log_max_message, connected ? 31 : 11).set(qpc.qkey, qkey);
  context.set(qpc.wqe_lkey, memory_key).set(qpc.wqe_base_high, send_ring >> 32);
  context.set(qpc.sq_base, send_ring & 0xffffffff).set(qpc.rq_base, receive_ring & 0xffffffff);
  for (const auto& field : {qpc.log_sq_size, qpc.log_rq_size}) context.set(field, log_ring);
  for (const auto& field : {qpc.log_sq_stride, qpc.log_rq_stride})
    context.set(field, log2_up(stride / wqe_unit));
  for (const auto& field : {qpc.send_cqn, qpc.receive_cqn}) context.set(field, cq.number);
  for (const auto& flag : {qpc.send_read, qpc.send_write, qpc.send_atomic, qpc.remote_read, qpc.remote_write,
                           qpc.remote_atomic, qpc.signal_all_receives}) {
    context.set(flag, true);
  }
  context.set(qpc.sq_record, take_record(RecordType::sq, qp.number));
  context.set(qpc.rq_record, take_record(RecordType::rq, qp.number));
  context.set(qpc.log_flight_limit, 9).set(qpc.log_ack_request_frequency, 10).set(qpc.retry_count, 7);
  context.set(qpc.rdb_address, icm::rdb + (qp.number & 0xffff) * 128).set(qpc.log_responder_reads, 2);
  qp.set_path(Image<QpPath>{}.set(qp_path.port, 1).set(qp_path.remote_lid, lid).set(qp_path.ack_timeout, 14));
  for (u32 index = 0; index < 1U << log_ring; ++index) {
    const u32 next = (index + 1) % (1U << log_ring) * stride;
    write_link(send_slot(qp, index), send_ring + next, 0, 0);
    write_link(receive_slot(qp, index), receive_ring + next, 0, 3);
  }
  return qp;
}

Status Queues::modify(const TestQp& qp, Opcode opcode, u32 mask) {
  Image<QpTransition> mailbox;
  store_be<u32>(mailbox.bytes.data(), mask);
  return command(opcode, mailbox.set_part(QpTransition::context_at, qp.context).bytes,
                 {.modifier = qp.number});
}

void Queues::bring_to_rts(TestQp& qp, u32 remote_qpn) {
  qp.context.set(qpc.remote_qpn, remote_qpn);
  for (const Opcode step : {Opcode::rst2init_qp, Opcode::init2rtr_qp, Opcode::rtr2rts_qp}) {
    EXPECT_EQ(modify(qp, step), Status::ok);
  }
}

Image<Qpc> Queues::query(const TestQp& qp) {
  EXPECT_EQ(command(Opcode::query_qp, {.modifier = qp.number}), Status::ok);
  return reply<QpTransition>().part<Qpc>(QpTransition::context_at);
}

u8* Queues::send_slot(const TestQp& qp, u32 counter) {
  return host.at(TestHost::base + qp.context.get(qpc.sq_base) + counter % (1U << log_ring) * stride);
}

u8* Queues::receive_slot(const TestQp& qp, u32 counter) {
  return host.at(TestHost::base + qp.context.get(qpc.rq_base) + counter % (1U << log_ring) * stride);
}

Image<SendDoorbell> Queues::stage(TestQp& qp, const std::vector<Wqe>& batch) {
  Image<SendDoorbell> doorbell;
  doorbell.set(send_doorbell.qpn, qp.number).set(send_doorbell.counter, qp.sends);
  doorbell.set(send_doorbell.count, batch.size()).set(send_doorbell.units, batch[0].units());
  for (const Wqe& wqe : batch) {
    std::ranges::copy(wqe.body, send_slot(qp, qp.sends) + WqeLink::size);
    u8* link = send_slot(qp, qp.sends++ - 1);
    wqe_link.opcode.write(link, static_cast<u32>(wqe.opcode));
    wqe_link.units.write(link, wqe.units());
    wqe_link.always_one.write(link, true);
  }
  doorbell_record.counter.write(record(qp.context.get(qpc.sq_record)), qp.sends);
  return doorbell.set(send_doorbell.opcode, static_cast<u32>(batch[0].opcode));
}

void Queues::send(TestQp& qp, const Wqe& wqe) {
  ring(stage(qp, {wqe}));
  settle();
}

void Queues::post_receive(TestQp& qp, const std::vector<Image<DataSegment>>& list) {
  write_scatter_list(receive_slot(qp, qp.receives), list);
  doorbell_record.counter.write(record(qp.context.get(qpc.rq_record)), ++qp.receives);
}

Image<DataSegment> Queues::buffer(u32 bytes) {
  Image<DataSegment> segment;
  segment.set(data_segment.address, host.allocate(bytes, 8)).set(data_segment.length, bytes);
  return segment.set(data_segment.lkey, memory_key);
}

Image<UdSegment> Queues::datagram_to(u32 qpn) const {
  Image<UdSegment> segment;
  segment.set(ud_segment.port, 1).set(ud_segment.pd, pd).set(ud_segment.remote_lid, lid);
  segment.set(ud_segment.message_size, 3).set(ud_segment.gid_last_word, 2);
  return segment.set(ud_segment.remote_qpn, qpn).set(ud_segment.qkey, qkey);
}

void Queues::exchange() {
  post_receive(server, {buffer()});
  send(client, plain_send());
}

}  // namespace barehca::model::mthca
