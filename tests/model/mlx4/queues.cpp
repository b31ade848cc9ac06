#include "tests/model/mlx4/queues.hpp"

#include "lib/model/transport/management/layout.hpp"
#include "lib/model/transport/node.hpp"

namespace barehca::model::mlx4 {
namespace {

// Past the reserved entries of every profile, and with bits above the tables' indexes.
constexpr u32 first_qpn = 0x120048, first_cqn = 0x340080, first_srqn = 0x560040, first_key = 0x78000100;
constexpr u32 first_eqn = 28;

constexpr u64 region_start = 0x7040;
constexpr u32 region_bytes = 4 * page_bytes;
constexpr u32 rate_of_port = 0, mtu_4096 = 5;

u32 log_units(u32 stride) { return log2_up(stride / wqe_unit); }

void stamp_slot(u8* slot) {
  for (u32 at = wqe_block; at < Queues::send_stride; at += wqe_block) store<u32>(slot + at, stamp);
}

void write_scatter_list(u8* list, u32 bytes, const Image<DataSegment>& entry) {
  entry.copy_to(list);
  if (bytes > DataSegment::size) {
    Image<DataSegment>{}.set(data_segment.lkey, end_of_list_key).copy_to(list + DataSegment::size);
  }
}

}  // namespace

Wqe& Wqe::add_inline(ConstBytes bytes) {
  const std::size_t start = segments.size();
  segments.resize(start + round_up(DataSegment::inline_at + bytes.size(), wqe_unit));
  data_segment.is_inline.write(&segments[start], true);
  data_segment.length.write(&segments[start], bytes.size());
  std::ranges::copy(bytes, &segments[start + DataSegment::inline_at]);
  return *this;
}

void Queues::ready(const Image<InitHca>& layout) {
  open(layout);
  region = plan_region();
  EXPECT_EQ(create(region), Status::ok);
  const u64 first_page = load_be<u64>(icm_bytes(icm::mtt + region.get(mpt.mtt_offset))) - 1;
  region_memory_ = first_page + region_start % page_bytes;
  eq = plan_eq(4);
  EXPECT_EQ(create(eq), Status::ok);
  EXPECT_EQ(command(Opcode::map_eq, {.input = ~u64{0}, .modifier = eq.number}), Status::ok);
  cq = plan_cq(4);
  EXPECT_EQ(create(cq), Status::ok);
}

Status Queues::set_port_limits(u32 port, u32 mtu_code, u32 vls) {
  Image<SetPort> request;
  request.set(set_port.set_mtu, true).set(set_port.mtu, mtu_code).set(set_port.set_vls, true);
  return command(Opcode::set_port, request.set(set_port.vls, vls).bytes, {.modifier = port});
}

void Queues::set_port_state(u32 port, u8 state) {
  using namespace transport;
  Mad mad{};
  mad_header.base_version.write(mad.data(), 1);
  mad_header.class_version.write(mad.data(), 1);
  mad_header.management_class.write(mad.data(), MadClass::subnet);
  mad_header.method.write(mad.data(), Method::set);
  mad_header.attribute.write(mad.data(), static_cast<u16>(SubnetAttribute::port_info));
  Image<PortInfo> info;
  info.set(port_info.lid, port).set(port_info.neighbour_mtu, mtu_4096).set(port_info.state, state);
  info.copy_to(&mad[MadHeader::data_offset]);
  EXPECT_EQ(command(Opcode::mad_ifc, mad, {.modifier = port, .opcode_modifier = 3}), model::Status::ok);
  EXPECT_EQ(mad_header.status.read(host.at(outbox)), MadStatus::success);
}

void Queues::activate(const Image<InitHca>& layout) {
  constexpr u8 armed = 3, active = 4;
  ready(layout);
  cable_.emplace(world, card->port(1), card->port(2));
  for (const u32 port : {1, 2}) {
    EXPECT_EQ(set_port_limits(port, mtu_4096, 4), Status::ok);
    EXPECT_EQ(command(Opcode::init_port, {.modifier = port}), Status::ok);
  }
  settle();
  for (const u32 port : {1, 2}) {
    set_port_state(port, armed);
    set_port_state(port, active);
    settle();
    const auto event = poll(eq).value_or(Image<Eqe>{});
    EXPECT_EQ(event.get(eqe.type), EventType::port_change);
    EXPECT_EQ(event.get(eqe.port), port);
  }
}

void Queues::connect_pair(const Image<InitHca>& layout) {
  activate(layout);
  client = plan_qp(QpcService::rc, 1);
  server = plan_qp(QpcService::rc, 2);
  bring_to_rts(client, server.number);
  bring_to_rts(server, client.number);
}

u64 Queues::translate_fresh(u64 bytes, u64& bus_address) {
  const u64 first = next_mtt_;
  bus_address = host.allocate(round_up(bytes, page_bytes));
  for (u64 done = 0; done < bytes; done += page_bytes, next_mtt_ += MttEntry::size) {
    store_be<u64>(icm_bytes(icm::mtt + next_mtt_), (bus_address + done) | 1);
  }
  return first;
}

Image<Mpt> Queues::plan_region() {
  Image<Mpt> entry;
  for (const auto& flag : {mpt.region, mpt.local_read, mpt.local_write, mpt.remote_read, mpt.remote_write}) {
    entry.set(flag, true);
  }
  u64 pages = 0;
  entry.set(mpt.atomic, true).set(mpt.key, first_key + objects_++).set(mpt.pd, pd);
  entry.set(mpt.start, region_start).set(mpt.length, region_bytes).set(mpt.page_shift, page_shift);
  return entry.set(mpt.mtt_offset, translate_fresh(region_bytes + page_bytes, pages));
}

TestEq Queues::plan_eq(u32 log_size) {
  TestEq queue{.number = first_eqn + event_queues_++};
  queue.context.set(eqc.state, EqState::fired).set(eqc.log_size, log_size);
  queue.context.set(eqc.mtt_offset,
                    translate_fresh(slot_bytes(init_hca.wide_eqes) << log_size, queue.buffer));
  return queue;
}

TestCq Queues::plan_cq(u32 log_size) {
  TestCq queue{.number = first_cqn + objects_++};
  queue.context.set(cqc.log_size, log_size).set(cqc.uar, uar).set(cqc.eqn, eq.number);
  queue.context.set(cqc.record, host.allocate(CqRecord::size, CqRecord::size));
  queue.context.set(cqc.mtt_offset,
                    translate_fresh(slot_bytes(init_hca.wide_cqes) << log_size, queue.buffer));
  return queue;
}

TestSrq Queues::plan_srq() {
  TestSrq queue{.number = first_srqn + objects_++};
  queue.context.set(srqc.srqn, queue.number).set(srqc.pd, pd).set(srqc.log_size, log2_up(receive_slots));
  queue.context.set(srqc.log_stride, log_units(receive_stride)).set(srqc.record, host.allocate(4, 4));
  queue.context.set(srqc.mtt_offset, translate_fresh(u64{receive_slots} * receive_stride, queue.buffer));
  for (u32 slot = 0; slot < receive_slots; ++slot) {
    srq_link.next.write(host.at(queue.buffer + u64{slot} * receive_stride), (slot + 1) % receive_slots);
  }
  return queue;
}

TestQp Queues::plan_qp(QpcService service, u32 port) {
  TestQp qp;
  qp.number = first_qpn + objects_++;
  Image<QpPath> path;
  path.set(qp_path.data_queue, true).set(qp_path.queue_policy, 3).set(qp_path.port_index, port - 1);
  path.set(qp_path.remote_lid, 3 - port).set(qp_path.ack_timeout, 10).set(qp_path.static_rate, rate_of_port);
  Image<Qpc>& context = qp.context.set_part(Qpc::primary_path_at, path);
  context.set(qpc.service, service).set(qpc.migration, QpcMigration::migrated).set(qpc.pd, pd);
  context.set(qpc.mtu, mtu_4096).set(qpc.log_max_message, 30).set(qpc.uar, uar).set(qpc.qkey, qkey);
  context.set(qpc.log_sq_size, log2_up(send_slots)).set(qpc.log_sq_stride, log_units(send_stride));
  context.set(qpc.log_rq_size, log2_up(receive_slots)).set(qpc.log_rq_stride, log_units(receive_stride));
  context.set(qpc.send_cqn, cq.number).set(qpc.receive_cqn, cq.number).set(qpc.record, host.allocate(4, 4));
  context.set(qpc.remote_read, true).set(qpc.remote_write, true).set(qpc.remote_atomic, true);
  context.set(qpc.mtt_offset,
              translate_fresh(send_slots * send_stride + receive_slots * receive_stride, qp.buffer));
  for (u32 slot = 0; slot < send_slots; ++slot) {
    wqe_header.lap.write(send_slot(qp, slot), true);
    stamp_slot(send_slot(qp, slot));
  }
  return qp;
}

Status Queues::create(const Image<Mpt>& entry) {
  const u32 index = entry.get(mpt.key) % (1U << options.get(init_hca.log_mpts));
  return command(Opcode::sw2hw_mpt, entry.bytes, {.modifier = index});
}

Status Queues::create(const TestEq& queue) {
  return command(Opcode::sw2hw_eq, queue.context.bytes, {.modifier = queue.number});
}

Status Queues::create(const TestCq& queue, u32 opcode_modifier) {
  return command(Opcode::sw2hw_cq, queue.context.bytes,
                 {.modifier = queue.number, .opcode_modifier = opcode_modifier});
}

Status Queues::create(const TestSrq& queue) {
  return command(Opcode::sw2hw_srq, queue.context.bytes, {.modifier = queue.number});
}

Status Queues::modify(const TestQp& qp, Opcode transition, u32 mask) {
  Image<QpTransition> mailbox;
  store_be<u32>(mailbox.bytes.data(), mask);
  return command(transition, mailbox.set_part(QpTransition::context_at, qp.context).bytes,
                 {.modifier = qp.number});
}

void Queues::bring_to_rts(TestQp& qp, u32 remote_qpn) {
  qp.context.set(qpc.remote_qpn, remote_qpn);
  for (const Opcode step : {Opcode::rst2init_qp, Opcode::init2rtr_qp, Opcode::rtr2rts_qp}) {
    EXPECT_EQ(modify(qp, step), Status::ok);
  }
}

Image<DataSegment> Queues::buffer(u32 length) {
  if (region_used_ + length > region_bytes) region_used_ = 0;
  Image<DataSegment> segment;
  segment.set(data_segment.length, length).set(data_segment.lkey, std::rotl(region.get(mpt.key), 8));
  segment.set(data_segment.address, region_start + region_used_);
  region_used_ += round_up(length, sizeof(u64));
  return segment;
}

u8* Queues::bytes_of(const Image<DataSegment>& segment) {
  return host.at(region_memory_ + segment.get(data_segment.address) - region_start);
}

Image<RemoteSegment> Queues::remote(const Image<DataSegment>& segment) {
  return Image<RemoteSegment>{}
      .set(remote_segment.address, segment.get(data_segment.address))
      .set(remote_segment.rkey, segment.get(data_segment.lkey));
}

Image<UdSegment> Queues::datagram_to(u32 qpn) {
  Image<UdSegment> segment;
  segment.set(ud_segment.port, 1).set(ud_segment.pd, pd).set(ud_segment.remote_lid, 2);
  return segment.set(ud_segment.remote_qpn, qpn).set(ud_segment.qkey, qkey);
}

u8* Queues::send_slot(const TestQp& qp, u32 counter) {
  return host.at(qp.buffer + u64{counter % send_slots} * send_stride);
}

u8* Queues::stage(TestQp& qp, const Wqe& wqe, bool stamp_headroom) {
  u8* slot = send_slot(qp, qp.sends);
  Image<WqeHeader> header;
  header.set(wqe_header.lap, (qp.sends & send_slots) != 0).set(wqe_header.opcode, wqe.opcode);
  header.set(wqe_header.units, 1 + wqe.segments.size() / wqe_unit).copy_to(slot);
  wqe.control.copy_to(slot + WqeHeader::size);
  std::ranges::copy(wqe.segments, slot + wqe_unit);
  if (stamp_headroom) stamp_slot(send_slot(qp, qp.sends + send_slots - usable_sends));
  ++qp.sends;
  return slot;
}

void Queues::ring(const TestQp& qp, u32 page) {
  card->write_bar(uar_bar, page * page_bytes + send_doorbell_offset, 4, big_endian(qp.number << 8));
}

void Queues::send(TestQp& qp, const Wqe& wqe) {
  stage(qp, wqe);
  ring(qp);
  settle();
}

Bytes Queues::mark_for_blueflame(const TestQp& qp) {
  u8* slot = send_slot(qp, qp.sends - 1);
  wqe_header.blueflame_counter.write(slot, qp.sends - 1);
  wqe_header.blueflame_qpn.write(slot, qp.number);
  return {slot, round_up(u64{wqe_header.units.read(slot)} * wqe_unit, wqe_block)};
}

/// Back to front, as write combining might.
void Queues::write_blueflame(ConstBytes copy) {
  for (u64 end = copy.size(); end > 0; end -= sizeof(u64)) {
    const u64 at = end - sizeof(u64);
    card->write_bar(uar_bar, (uar_pages + uar) * page_bytes + at, sizeof(u64), load<u64>(&copy[at]));
  }
}

void Queues::post_receive(TestQp& qp, const Image<DataSegment>& entry) {
  const u64 offset = u64{send_slots} * send_stride + u64{qp.count % receive_slots} * receive_stride;
  write_scatter_list(host.at(qp.buffer + offset), receive_stride, entry);
  write_record(qp.context.get(qpc.record), ++qp.count & 0xffff);
}

void Queues::post_receive(TestSrq& queue, u32 slot, const Image<DataSegment>& entry) {
  write_scatter_list(host.at(queue.buffer + u64{slot} * receive_stride + SrqLink::size),
                     receive_stride - SrqLink::size, entry);
  write_record(queue.context.get(srqc.record), ++queue.count);
}

template <class Entry>
std::optional<Image<Entry>> Queues::take_entry(u64 ring, u32 log_size, u32 bytes, u32& count) {
  const u32 slot = count % (1U << log_size);
  const auto entry = Image<Entry>::from(host.at(ring + u64{slot + 1} * bytes - Entry::size));
  if (entry.get(Entry{}.lap) != ((count >> log_size & 1) != 0)) return {};
  ++count;
  return entry;
}

std::optional<Image<Cqe>> Queues::poll(TestCq& queue) {
  const auto entry = take_entry<Cqe>(queue.buffer, queue.context.get(cqc.log_size),
                                     slot_bytes(init_hca.wide_cqes), queue.count);
  write_record(queue.context.get(cqc.record), queue.count);
  return entry;
}

std::optional<Image<Eqe>> Queues::poll(TestEq& queue) {
  const auto entry = take_entry<Eqe>(queue.buffer, queue.context.get(eqc.log_size),
                                     slot_bytes(init_hca.wide_eqes), queue.count);
  ring(queue, false);
  return entry;
}

Image<Cqe> Queues::next_completion() {
  const auto entry = poll(cq);
  EXPECT_TRUE(entry) << "no completion waits";
  return entry.value_or(Image<Cqe>{}.set(cqe.opcode, CqeOpcode::error));
}

Image<CqDoorbell> Queues::prepare_arming(const TestCq& queue, ArmCommand command, u32 sequence) {
  u8* record = host.at(queue.context.get(cqc.record));
  cq_record.arm_sequence.write(record, sequence);
  cq_record.arm_command.write(record, command);
  cq_record.arm_consumer.write(record, queue.count);
  Image<CqDoorbell> doorbell;
  doorbell.set(cq_doorbell.cqn, queue.number).set(cq_doorbell.command, command);
  return doorbell.set(cq_doorbell.sequence, sequence).set(cq_doorbell.consumer, queue.count);
}

void Queues::ring(const Image<CqDoorbell>& doorbell) {
  card->write_bar(uar_bar, uar * page_bytes + cq_doorbell_offset, 8, load<u64>(doorbell.bytes.data()));
}

void Queues::ring(const TestEq& queue, bool arm) {
  const auto doorbell = Image<EqDoorbell>{}.set(eq_doorbell.consumer, queue.count).set(eq_doorbell.arm, arm);
  const u64 offset = queue.number / eqs_per_page * page_bytes + eq_doorbells_offset +
                     queue.number % eqs_per_page * eq_doorbell_stride;
  card->write_bar(uar_bar, offset, 4, load<u32>(doorbell.bytes.data()));
}

}  // namespace barehca::model::mlx4
