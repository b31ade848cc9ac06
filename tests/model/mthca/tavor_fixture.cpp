#include "tests/model/mthca/tavor_fixture.hpp"

namespace barehca::model::mthca {
namespace {

constexpr u32 receive_units = 2;

}  // namespace

void TavorScript::enable() {
  EXPECT_EQ(command(Opcode::sys_en), Status::ok);
  EXPECT_EQ(command(Opcode::query_ddr), Status::ok);
  ddr = reply<tavor::QueryDdr>().get(tavor::query_ddr.start);
}

Image<InitHca> TavorScript::ddr_layout() const {
  u64 next = ddr + qpc_at;
  const auto take = [&] { return std::exchange(next, next + (1 << 20)); };
  Image<InitHca> layout;
  layout.set(init_hca.mtt_base, ddr + mtt_at).set(init_hca.check_ud_port, true);
  layout.set(init_hca.qpc_base_128, take() / 128).set(init_hca.log_qps, 11);
  layout.set(init_hca.eqpc_base, take()).set(init_hca.rdb_base, take());
  layout.set(init_hca.srqc_base_32, take() / 32).set(init_hca.log_srqs, 10);
  layout.set(init_hca.cqc_base_64, take() / 64).set(init_hca.log_cqs, 8);
  layout.set(init_hca.eqc_base_64, take() / 64).set(init_hca.log_eqs, 5);
  layout.set(init_hca.mgm_base, take()).set(init_hca.log_mgms, 6);
  layout.set(init_hca.log_mgm_entry_size, 8).set(init_hca.mgm_buckets, 32);
  layout.set(init_hca.mpt_base, take()).set(init_hca.log_mpts, 8);
  return layout.set(init_hca.uar_scratch_base, take());
}

void TavorScript::start(u32 log_cq_size) {
  enable();
  EXPECT_EQ(command(Opcode::init_hca, ddr_layout().bytes), Status::ok);
  memory_key = 0xc2000010;
  Image<Mpt> everything;
  for (const auto& flag : {mpt.region, mpt.physical, mpt.local_read, mpt.local_write})
    everything.set(flag, true);
  EXPECT_EQ(create(everything.set(mpt.key, memory_key).set(mpt.pd, pd).set(mpt.length, ~u64{0})), Status::ok);

  eq = {.number = 1};
  eq.context.set(eqc.translate, true)
      .set(eqc.state, EqState{2})
      .set(tavor::eq_pd, pd)
      .set(tavor::eq_uar, uar);
  eq.context.set(eqc.lkey, memory_key).set(eqc.start, make_report_ring(2)).set(eqc.log_size, 2);
  eq.context.set(eqc.interrupt, 0x0b);
  EXPECT_EQ(create(eq), Status::ok);
  EXPECT_EQ(map_events(eq, ~u64{0}), Status::ok);

  cq = {.number = 0x3e0080};
  cq.context.set(cqc.cqn, cq.number).set(cqc.uar, uar).set(cqc.eqn, eq.number).set(cqc.error_eqn, eq.number);
  cq.context.set(cqc.pd, pd).set(cqc.lkey, memory_key);
  cq.context.set(cqc.start, make_report_ring(log_cq_size)).set(cqc.log_size, log_cq_size);
  EXPECT_EQ(create(cq), Status::ok);
}

void TavorScript::connect(QpcService service, u32 slots, u32 log_cq_size) {
  start(log_cq_size);
  bring_port_up();
  EXPECT_EQ(events().size(), 1U);
  a = make_qp(service, slots);
  b = make_qp(service, slots);
  bring_to_rts(a.qp, b.qp.number);
  bring_to_rts(b.qp, a.qp.number);
}

Image<Mpt> TavorScript::region_at(u64 mtt_offset) const {
  Image<Mpt> region;
  region.set(mpt.region, true).set(mpt.local_read, true).set(mpt.local_write, true).set(mpt.key, 0x77000011);
  return region.set(mpt.pd, pd).set(mpt.length, page_bytes).set(tavor::mtt_address, ddr + mtt_offset);
}

LinkedRing TavorScript::make_receive_ring(u32 owner, u32 slots) {
  const LinkedRing queue{owner, host.allocate(u64{slots} * stride), slots};
  for (u32 at = 0; at < slots; ++at) store_be<u32>(wqe_at(queue, at), queue.address_of(at + 1) | 1);
  return queue;
}

TavorQp TavorScript::make_qp(QpcService service, u32 slots) {
  const u32 number = next_qpn_++;
  TavorQp made{{.number = number},
               {number, host.allocate(u64{slots} * stride), slots},
               make_receive_ring(number, slots)};
  Image<Qpc>& context = made.qp.context;
  context.set(qpc.service, service)
      .set(qpc.migration, QpcMigration::migrated)
      .set(qpc.uar, uar)
      .set(qpc.pd, pd);
  context.set(qpc.mtu, 4).set(qpc.log_max_message, service == QpcService::ud ? 11 : 31).set(qpc.qkey, qkey);
  context.set(qpc.wqe_lkey, memory_key).set(qpc.wqe_base_high, TestHost::base >> 32);
  context.set(qpc.send_cqn, cq.number).set(qpc.receive_cqn, cq.number).set(qpc.log_flight_limit, 9);
  context.set(qpc.send_write, true).set(qpc.remote_write, true).set(qpc.signal_all_receives, true);
  context.set(qpc.rdb_address, static_cast<u32>(ddr_layout().get(init_hca.rdb_base)) + (number & 0x7ff) * 32);
  made.qp.set_path(
      Image<QpPath>{}.set(qp_path.port, 1).set(qp_path.remote_lid, lid).set(qp_path.ack_timeout, 14));
  return made;
}

LinkedRing TavorScript::attach_srq() {
  const LinkedRing queue = make_receive_ring(0x40, 6);
  Image<tavor::Srqc> context;
  context.set(tavor::srqc.wqe_base_high, TestHost::base >> 32).set(tavor::srqc.units, stride / wqe_unit);
  context.set(tavor::srqc.pd, pd).set(tavor::srqc.lkey, memory_key).set(tavor::srqc.uar, uar);
  EXPECT_EQ(command(Opcode::sw2hw_srq, context.bytes, {.modifier = queue.owner}), Status::ok);
  EXPECT_EQ(command(Opcode::to_rst_qp, {.modifier = b.qp.number, .opcode_modifier = 3}), Status::ok);
  b.qp.context.set(qpc.uses_srq, true).set(qpc.srqn, queue.owner).set(qpc.invalid_credits, true);
  bring_to_rts(b.qp, a.qp.number);
  return queue;
}

Image<tavor::SendDoorbell> TavorScript::link_sends(LinkedRing& queue, const std::vector<Wqe>& batch) {
  Image<tavor::SendDoorbell> doorbell;
  doorbell.set(tavor::send_doorbell.qpn, queue.owner).set(tavor::send_doorbell.units, batch[0].units());
  doorbell.set(tavor::send_doorbell.address_64, queue.address_of(queue.posted) / wqe_alignment);
  for (const Wqe& wqe : batch) {
    Image<WqeLink> link;
    link.copy_to(wqe_at(queue, queue.posted));
    std::ranges::copy(wqe.body, wqe_at(queue, queue.posted) + WqeLink::size);
    link.set(wqe_link.address_64, queue.address_of(queue.posted) / wqe_alignment)
        .set(wqe_link.units, wqe.units());
    link.set(wqe_link.opcode, static_cast<u32>(wqe.opcode)).set(tavor::needs_doorbell, &wqe == batch.data());
    link.copy_to(wqe_at(queue, queue.posted++ + queue.slots - 1));
  }
  return doorbell.set(tavor::send_doorbell.opcode, static_cast<u32>(batch[0].opcode));
}

Image<tavor::ReceiveDoorbell> TavorScript::link_receives(LinkedRing& queue, u32 count) {
  const u32 first = queue.posted;
  const auto doorbell = link_shared_receives(queue, count).set(tavor::receive_doorbell.units, receive_units);
  // In the order of posting, so that a full ring's last link has no size.
  for (u32 counter = first; counter != queue.posted; ++counter) {
    wqe_link.units.write(wqe_at(queue, counter), 0);
    tavor::needs_doorbell.write(wqe_at(queue, counter), true);
    wqe_link.units.write(wqe_at(queue, counter + queue.slots - 1), receive_units);
  }
  return doorbell;
}

Image<tavor::ReceiveDoorbell> TavorScript::link_shared_receives(LinkedRing& queue, u32 count) {
  Image<tavor::ReceiveDoorbell> doorbell;
  doorbell.set(tavor::receive_doorbell.number, queue.owner).set(tavor::receive_doorbell.count, count % 256);
  doorbell.set(tavor::receive_doorbell.address_64, queue.address_of(queue.posted) / wqe_alignment);
  for (u32 done = 0; done < count; ++done, ++queue.posted) {
    u8* wqe = wqe_at(queue, queue.posted);
    tavor::needs_doorbell.write(wqe, false);
    buffer(128).copy_to(wqe + wqe_unit);
    data_segment.lkey.write(wqe + wqe_unit + DataSegment::size, end_of_list_key);
    tavor::needs_doorbell.write(wqe_at(queue, queue.posted + queue.slots - 1), true);
  }
  return doorbell;
}

Image<tavor::CqDoorbell> TavorScript::for_cq(tavor::CqCommand action, u32 parameter) const {
  Image<tavor::CqDoorbell> doorbell;
  doorbell.set(tavor::cq_doorbell.command, action).set(tavor::cq_doorbell.cqn, cq.number);
  return doorbell.set(tavor::cq_doorbell.parameter, parameter);
}

Image<tavor::EqDoorbell> TavorScript::for_eq(tavor::EqCommand action, u32 parameter) const {
  Image<tavor::EqDoorbell> doorbell;
  doorbell.set(tavor::eq_doorbell.command, action).set(tavor::eq_doorbell.eqn, eq.number);
  return doorbell.set(tavor::eq_doorbell.parameter, parameter);
}

namespace {

template <class Entry>
std::vector<Image<Entry>> take_entries(u8* slots, u32 log_size, u32& consumer) {
  std::vector<Image<Entry>> found;
  for (;; consumer = (consumer + 1) % (1U << log_size)) {
    u8* entry = slots + u64{consumer} * Entry::size;
    if (cqe.card_owns.read(entry)) return found;
    found.push_back(Image<Entry>::from(entry));
    cqe.card_owns.write(entry, true);
  }
}

}  // namespace

std::vector<Image<Cqe>> TavorScript::completions() {
  settle();
  auto found =
      take_entries<Cqe>(host.at(cq.context.get(cqc.start)), cq.context.get(cqc.log_size), cq.consumer);
  if (!found.empty()) knock(for_cq(tavor::CqCommand::consume, found.size() - 1));
  return found;
}

std::vector<Image<Eqe>> TavorScript::events() {
  settle();
  auto found =
      take_entries<Eqe>(host.at(eq.context.get(eqc.start)), eq.context.get(eqc.log_size), eq.consumer);
  knock(for_eq(tavor::EqCommand::set_consumer, eq.consumer));
  return found;
}

Wqe TavorScript::datagram_by(u64 vector_address) {
  Image<UdSegment> segment;
  segment.set(tavor::vector_key, memory_key).set(tavor::vector_address, vector_address);
  segment.set(ud_segment.remote_qpn, b.qp.number).set(ud_segment.qkey, qkey);
  return Wqe{WqeOpcode::send}.add(segment).add(buffer());
}

}  // namespace barehca::model::mthca
