#pragma once

#include "lib/model/mthca/layout/tavor.hpp"
#include "lib/model/mthca/tavor/rules.hpp"
#include "tests/model/mthca/fixture.hpp"

namespace barehca::model::mthca {

/// A ring that the card learns of by doorbells and links alone.
struct LinkedRing {
  u32 owner;  // the QP's or SRQ's number
  u64 start;
  u32 slots;
  u32 posted = 0;

  [[nodiscard]] u32 address_of(u32 counter) const {
    return static_cast<u32>(start) + counter % slots * Queues::stride;
  }
};

struct TavorQp {
  TestQp qp;
  LinkedRing sends;
  LinkedRing receives;
};

/// A card in Tavor mode at power-on, and a scripted driver for it.
class TavorScript : public Behaviour {
 protected:
  // Offsets in DDR. Nothing of the card's lies at `spare_at`.
  static constexpr u64 mtt_at = 0, qpc_at = 0x400000, spare_at = 0x4000000;
  static constexpr u64 first_free_mtt = mtt_at + 16 * tavor::smallest_mtt_segment;

  explicit TavorScript(const CardOptions& options = {}) : Behaviour{"tavor", options} {}

  void enable();
  [[nodiscard]] Image<InitHca> ddr_layout() const;

  /// An open HCA with a region of all memory, an EQ that takes every event, and a CQ.
  void start(u32 log_cq_size = 9);

  /// start(), port 1 Active, and `a` and `b` in RTS and connected to each other.
  void connect(QpcService service = QpcService::rc, u32 slots = 5, u32 log_cq_size = 9);

  [[nodiscard]] Image<Mpt> region_at(u64 mtt_offset) const;
  TavorQp make_qp(QpcService service, u32 slots);
  LinkedRing make_receive_ring(u32 owner, u32 slots);

  /// With `b` made anew to use it.
  LinkedRing attach_srq();

  u8* wqe_at(const LinkedRing& queue, u32 counter) {
    return host.at(TestHost::base + queue.address_of(counter));
  }

  /// These write WQEs and links, and return the doorbell that is due.
  Image<tavor::SendDoorbell> link_sends(LinkedRing& queue, const std::vector<Wqe>& batch);
  Image<tavor::ReceiveDoorbell> link_receives(LinkedRing& queue, u32 count);
  Image<tavor::ReceiveDoorbell> link_shared_receives(LinkedRing& queue, u32 count);
  [[nodiscard]] Image<tavor::CqDoorbell> for_cq(tavor::CqCommand action,
                                                u32 parameter = tavor::CqDoorbell::arm_parameter) const;
  [[nodiscard]] Image<tavor::EqDoorbell> for_eq(tavor::EqCommand action, u32 parameter = 0) const;

  /// Writes to the card, or to `doorbell_memory` if that is not empty.
  template <class Doorbell>
  void knock(const Image<Doorbell>& doorbell) {
    const u64 offset = std::is_same_v<Doorbell, tavor::SendDoorbell>      ? send_doorbell_offset
                       : std::is_same_v<Doorbell, tavor::ReceiveDoorbell> ? tavor_receive_doorbell_offset
                       : std::is_same_v<Doorbell, tavor::CqDoorbell>      ? cq_doorbell_offset
                                                                          : tavor::eq_doorbell_offset;
    if (!doorbell_memory.empty()) return doorbell.copy_to(&doorbell_memory[offset]);
    card->write_bar(uar_bar, uar * page_bytes + offset, 8, load<u64>(doorbell.bytes.data()));
  }

  /// These consume all that waits.
  std::vector<Image<Cqe>> completions();
  std::vector<Image<Eqe>> events();

  /// A write of no bytes, which needs neither key nor receive.
  static Wqe empty_write() { return Wqe{WqeOpcode::write}.add(Image<RemoteSegment>{}); }

  /// A send to `b`, whose address vector is at this address.
  Wqe datagram_by(u64 vector_address);

  u64 ddr = 0;
  TavorQp a{}, b{};
  std::vector<u8> doorbell_memory;

 private:
  u32 next_qpn_ = 0xc80404;
};

}  // namespace barehca::model::mthca
