#include "tests/driver/rings/rings.hpp"

#include "drivers/mlx4/paths.hpp"
#include "drivers/mthca/paths.hpp"

namespace barehca::common {

namespace memfree = mthca::memfree;
namespace tavor = mthca::tavor;

Rings::Rings(Form chosen, Transport transport) : form{chosen} {
  start_queue_pair(transport);
  start_srq();
  start_cq();
}

void Rings::start_queue_pair(Transport transport) {
  qp.qpn = qpn;
  qp.send.place({slots, stride_shift, slots * stride}, depth, memory.queue_pair.data(), send_ids_.data());
  qp.receive.place({slots, stride_shift}, slots, memory.queue_pair.data(), receive_ids_.data());
  qp.send.record = memory.send_record.data();
  qp.receive.record = memory.receive_record.data();
  qp.send.doorbell = qp.receive.doorbell = Doorbell{memory.doorbell.data()};
  qp.send.doorbell_qpn = qp.receive.doorbell_qpn = value_of(qpn) << 8;
  qp.send.gather = qp.send.read_gather = qp.receive.scatter = most_slices;
  qp.send.inline_bytes = qp.send.message_bytes = stride / 2;
  qp.receive.path = receive_path(form.vector);
  switch (form.family) {
    case Family::mem_free:
      qp.send.path = memfree::send_path(transport, form.vector);
      memfree::format(qp.send);
      return memfree::format(qp.receive);
    case Family::tavor:
      qp.send.path = tavor::send_path(transport, form.vector);
      qp.receive.path = tavor::receive_path(form.vector);
      tavor::format(qp.send);
      return tavor::format(qp.receive);
    case Family::connectx:
      qp.send.path = mlx4::send_path(transport, form.vector);
      mlx4::format(qp.send);
      return mlx4::format(qp.receive);
  }
}

void Rings::start_srq() {
  srq.path = form.family == Family::tavor ? tavor::shared_path(form.vector) : shared_path(form.vector);
  srq.slots = memory.shared.data();
  srq.ids = shared_ids_.data();
  srq.holders = holders_.data();
  srq.order = order_.data();
  srq.record = memory.shared_record.data();
  srq.doorbell = Doorbell{memory.doorbell.data()};
  srq.mask = slots - 1;
  srq.stride_shift = stride_shift;
  srq.scatter = most_slices;
  srq.format(slots - 1);
}

void Rings::start_cq() {
  constexpr u8 not_yet_written = 0x80;
  for (u32 slot = 0; slot < slots; ++slot) cq_slot(slot).back() = not_yet_written;
  if (form.family == Family::mem_free) completions = memfree::completion_path(form.vector);
  if (form.family == Family::tavor) completions = tavor::completion_path(form.vector);
  if (form.family == Family::connectx) completions = mlx4::completion_path(cqe_bytes, form.vector);
  cq.poll = completions.poll;
  cq.poll_one = completions.poll_one;
  cq.entries = memory.completions.data();
  cq.record = memory.cq_record.data();
  cq.doorbell = Doorbell{memory.doorbell.data()};
  cq.mask = slots - 1;
  cq.lap_factor = (1U << 31) / slots;
  cq.qps = &directory_;
}

void Rings::put_packet(const provider::RawPacket& packet) {
  if (form.family == Family::mem_free) memfree::put_packet(qp.send, packet, false);
  if (form.family == Family::tavor) tavor::put_packet(qp.send, packet, false);
  if (form.family == Family::connectx) mlx4::put_packet(qp.send, packet, false);
}

Rings::Cqe Rings::cqe_for(Outcome outcome, u32 counter, u32 bytes) const {
  // By outcome: the opcode, and the bit that marks a send.
  constexpr std::array<u32, 4> infinihost_kinds{0x08800000, 0x10800000, 0x04000000, 0xff000000};
  constexpr std::array<u32, 4> connectx_kinds{0x48, 0x50, 0x01, 0x5e};
  const u32 syndrome = outcome == Outcome::flushed ? 0x05 : 0;
  Cqe entry{};
  store_be<u32>(&entry[0x00], value_of(qpn));
  store_be<u32>(&entry[0x14], outcome == Outcome::flushed ? 0 : bytes);
  if (form.family == Family::connectx) {
    store_be<u32>(&entry[0x18], counter << 16 | syndrome);
    store_be<u32>(&entry[0x1c], connectx_kinds[value_of(outcome)]);
  } else {
    store_be<u32>(&entry[0x10], syndrome << 24);
    store_be<u32>(&entry[0x18], (counter % slots + (outcome == Outcome::received ? 0 : slots)) * stride);
    store_be<u32>(&entry[0x1c], infinihost_kinds[value_of(outcome)]);
  }
  return entry;
}

std::vector<Form> every_form() {
  std::vector<Form> forms;
  for (const Family family : {Family::mem_free, Family::tavor, Family::connectx}) {
    forms.push_back({family, false});
    if (Vector::available()) forms.push_back({family, true});
  }
  return forms;
}

std::string name_of(const testing::TestParamInfo<Form>& form) {
  constexpr std::array families{"mem_free", "tavor", "connectx"};
  return std::string{families[value_of(form.param.family)]} + (form.param.vector ? "_vector" : "_scalar");
}

}  // namespace barehca::common
