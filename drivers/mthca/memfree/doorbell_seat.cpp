#include "drivers/mthca/memfree/doorbell_seat.hpp"

namespace barehca::mthca::memfree {

using layout::record;
using layout::RecordType;

DoorbellSeats::DoorbellSeats(BringUp& started)
    : card{started},
      per_uar{static_cast<u32>(card.plan.uarc.entry_bytes / 2 / record_spacing)},
      pool{{.what = "doorbell records",
            .remedy = "destroy a queue",
            .reserved = card.limits.first_uar() * per_uar,
            .entries = card.plan.uarc.entries * per_uar}} {}

DoorbellSeat::DoorbellSeat(DoorbellSeats& seats)
    : seats_{seats},
      lease_{seats.pool},
      uar_{lease_.index() / seats.per_uar},
      backing_{seats.card.icm.uarc, uar_} {
  const Bytes context = seats.card.icm.uarc.memory_at(uar_).first(seats.card.plan.uarc.entry_bytes);
  const auto at = [&](u64 offset) {
    return Record{static_cast<u32>(offset / layout::Record::size), &context[offset]};
  };
  const u64 offset = lease_.index() % seats.per_uar * record_spacing;
  low_ = at(offset);
  high_ = at(context.size() - layout::Record::size - offset);

  // Linux leaves a gap between the groups. With none, mark the border as iPXE does.
  u8* const separator = &context[context.size() / 2 - layout::Record::size];
  const std::scoped_lock lock{seats.separator_mutex};
  if (record.type.read(separator) != RecordType::separator)
    record.type.write(separator, RecordType::separator);
}

DoorbellSeat::~DoorbellSeat() {
  store_once<u64>(low_.memory, 0);
  store_once<u64>(high_.memory, 0);
}

common::Doorbell DoorbellSeat::doorbell(u32 uar_offset) const {
  return {seats_.card.firmware.function(), {common::uar_bar, u64{uar_} * common::uar_bytes + uar_offset}};
}

DoorbellSeat::Record DoorbellSeat::claim(RecordType type, u32 queue) {
  const Record claimed = type == RecordType::send || type == RecordType::cq_arm ? low_ : high_;
  store_once<u64>(claimed.memory, big_endian(record.queue.place(queue) | record.type.place(type)));
  return claimed;
}

}  // namespace barehca::mthca::memfree
