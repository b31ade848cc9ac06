// A running card, and what its objects draw on. Member order is start-up order.
#pragma once

#include "drivers/common/multicast.hpp"
#include "drivers/mthca/addressing.hpp"
#include "drivers/mthca/doorbell_seat.hpp"
#include "drivers/mthca/event_queue.hpp"
#include "drivers/mthca/rings/completion_ring.hpp"

namespace barehca::mthca {

inline constexpr u64 protection_domains = 1 << 15;

struct Hca : Immovable {
  Hca(pci::Function& function, memory::DmaSpace& dma, const Chip& chip, const DeviceOptions& options);

  /// The card's own number for QP0 or QP1 of a port.
  [[nodiscard]] u32 special_qpn(provider::QpKind kind, u8 port) const;

  const bool vector_code;
  BringUp card;
  common::NumberPool pds, qps, cqs, srqs;
  common::NumberPool::Lease own_pd;  ///< For the rings that the card writes.
  Translation translation;
  DoorbellSeats seats;
  Addressing addressing;
  common::MulticastTable multicast;
  std::vector<QpRings*> qp_rings;  ///< By QP index. An entry is written only by its QP's thread.
  EventQueue events;
  common::Entered smi_numbers;
  common::Entered gsi_numbers;
};

class Pd final : public provider::Pd {
 public:
  explicit Pd(Hca& hca) : lease_{hca.pds} {}

  static u32 number_of(const provider::Pd& pd) { return static_cast<const Pd&>(pd).lease_.number(); }

 private:
  common::NumberPool::Lease lease_;
};

}  // namespace barehca::mthca
