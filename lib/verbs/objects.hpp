// What is behind each handle. Members die bottom to top, so an object goes before what it depends on.
#pragma once

#include "lib/verbs/device_object.hpp"

namespace barehca::detail {

struct PdObject : Object {
  static constexpr const char* noun = "protection domain";

  explicit PdObject(std::shared_ptr<DeviceObject> parent);

  const std::shared_ptr<DeviceObject> device;
  const verbs::Quota::Claim claim;
  const std::unique_ptr<provider::Pd> pd;
};

struct RegionObject : Object {
  static constexpr const char* noun = "memory region";

  RegionObject(std::shared_ptr<PdObject> parent, const void* memory, u64 size, Access access, u64 first);

  const std::shared_ptr<PdObject> domain;
  const verbs::Quota::Claim claim;
  const u64 address;
  const u64 bytes;
  const std::unique_ptr<memory::Pin> pin;
  const std::unique_ptr<provider::Region> region;
};

struct AddressObject : Object {
  static constexpr const char* noun = "address handle";

  AddressObject(std::shared_ptr<PdObject> parent, u8 port, const Address& address);

  const std::shared_ptr<PdObject> domain;
  const std::unique_ptr<provider::Ah> ah;
};

struct SrqObject : Object {
  static constexpr const char* noun = "shared receive queue";

  SrqObject(std::shared_ptr<PdObject> parent, const SrqSizes& sizes);

  const std::shared_ptr<PdObject> domain;
  const verbs::Quota::Claim claim;
  const std::unique_ptr<provider::Srq> srq;
  const verbs::EventQueue::Subscription events;
  const verbs::Roster<SrqObject>::Entry listed{domain->device->srq_roster, *this};
};

struct CqObject : Object {
  static constexpr const char* noun = "completion queue";

  /// Counts a ring in a CQ's demand: once, however many QPs share it. Use it under the queue mutex.
  class Feeder : Immovable {
   public:
    Feeder(CqObject& cq, const void* ring, u32 depth);
    ~Feeder();

   private:
    CqObject& cq_;
    const void* ring_;
    u32 depth_;
  };

  /// Stands before the driver's ring if the device has an on_empty_poll. A card's polls never come here.
  struct LendingRing : CompletionRing {
    explicit LendingRing(CqObject& owner);
    CqObject& queue;
  };

  CqObject(std::shared_ptr<DeviceObject> parent, u32 wanted_depth);

  /// What the program polls.
  CompletionRing* ring() noexcept { return device->on_empty_poll ? &lending_ring : cq->ring(); }

  const std::shared_ptr<DeviceObject> device;
  const verbs::Quota::Claim claim;
  const std::unique_ptr<provider::Cq> cq;
  verbs::EventQueue::Subscription events;
  std::atomic<u32> depth;
  std::atomic<u64> demand = 0;
  std::map<const void*, u32> feeders;
  LendingRing lending_ring{*this};
  const verbs::Roster<CqObject>::Entry listed{device->cq_roster, *this};
};

struct QpObject : Object {
  static constexpr const char* noun = "queue pair";

  QpObject(std::shared_ptr<PdObject> parent, Transport kind, const QpOptions& options);
  ~QpObject();

  // These need the queue mutex.
  void release() noexcept;
  void modify(QpChange change);
  QpAttributes query();
  [[nodiscard]] QpChange change_to_init() const;

  const std::shared_ptr<PdObject> domain;
  DeviceObject& device;
  const std::shared_ptr<CqObject> send_cq;
  const std::shared_ptr<CqObject> receive_cq;
  const std::shared_ptr<SrqObject> srq;
  const Transport transport;
  const verbs::Quota::Claim claim;
  std::unique_ptr<provider::Qp> qp;
  std::optional<verbs::EventQueue::Subscription> events;
  std::optional<CqObject::Feeder> send_feeder;
  std::optional<CqObject::Feeder> receive_feeder;

  /// As last set or seen. The card may have moved on to an error state since.
  QpState state = QpState::reset;

  /// As last set, or as given at creation. They outlive a reset, for the next connect().
  u8 port;
  u16 pkey_index;
  Access allow;
  u32 qkey;
  u32 first_psn;

  const verbs::Roster<QpObject>::Entry listed{device.qp_roster, *this};
};

/// For an object that the card has just made: events left by an earlier one of that number go first.
inline u32 fresh_number(DeviceObject& device, u32 number) {
  device.loop.collect_events();
  return number;
}

}  // namespace barehca::detail
