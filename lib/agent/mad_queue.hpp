#pragma once

#include <deque>

#include "lib/agent/service.hpp"
#include "lib/provider/adapter.hpp"

namespace barehca::agent {

/// What every MadQueue of one card shares.
struct QueueResources {
  QueueResources(provider::Adapter& adapter, memory::DmaSpace& dma, u32 queues);

  std::unique_ptr<memory::Buffer> buffer;
  std::unique_ptr<provider::Pd> pd;
  std::unique_ptr<provider::Region> region;
  std::unique_ptr<provider::Cq> cq;
};

struct Arrival {
  Mad packet;
  Route sender;
  std::array<u8, wire::grh_size> grh{};  ///< As it came, if sender.grh is set.
  bool from_this_host = false;  ///< By a directed route of no hops, which never reaches the card's QP0.
};

/// One port's QP0 or QP1, with its buffers.
class MadQueue : Immovable {
 public:
  /// `index` is this queue's place among those that share `resources`.
  MadQueue(provider::Adapter& adapter, QueueResources& resources, u32 index, u8 port, provider::QpKind kind);

  [[nodiscard]] static u32 index_of(const Completion& completion);
  [[nodiscard]] bool is_qp0() const { return kind_ == provider::QpKind::smi; }

  /// False if too many wait for room in the send queue already.
  bool send(const Mad& packet, const Route& route, Lid port_lid, u16 pkey);
  void finish_send();

  /// Copies a packet out and posts its buffer again. Nothing if it has not the size of a MAD.
  std::optional<Arrival> finish_receive(const Completion& completion);

  /// A failed completion has stopped the QP. Whatever was in its queues is lost.
  void restart();

  /// True after a restart() that threw.
  [[nodiscard]] bool is_stopped() const { return stopped_; }

 private:
  struct Outgoing {
    Mad packet;
    Route route;
    Lid port_lid;
    u16 pkey;
  };

  void start();
  void post_waiting();
  void post_send(const Outgoing& outgoing);
  void post_receive(u32 slot);
  [[nodiscard]] u8* bytes_of(u32 slot) const;
  [[nodiscard]] Slice slice_of(u32 slot, u32 offset, u32 length) const;
  [[nodiscard]] u64 id_of(u32 slot) const;

  QueueResources& resources_;
  const u32 index_;
  const u8 port_;
  const provider::QpKind kind_;
  const std::unique_ptr<provider::Qp> qp_;
  std::deque<Outgoing> waiting_;
  u32 sends_posted_ = 0;
  u32 sends_finished_ = 0;
  bool stopped_ = false;
};

}  // namespace barehca::agent
