// What a family of cards must supply.
#pragma once

#include <barehca/device_info.hpp>
#include <barehca/device_options.hpp>
#include <barehca/event.hpp>
#include <memory>

#include "lib/memory/dma_space.hpp"
#include "lib/provider/objects.hpp"

namespace barehca::provider {

using Mad = std::array<u8, 256>;

/// Where a management packet came from, so that the firmware can check its keys and raise traps.
struct MadSource {
  u32 local_qp;  ///< 0 or 1.
  Qpn qpn;
  Lid lid;
  u8 service_level;
  u8 path_bits;
  u16 pkey_index;
  ConstBytes grh;  ///< Empty, or 40 bytes.
};

/// Takes what Adapter::collect_events() finds. The objects named may have been destroyed since.
class EventSink {
 public:
  virtual void on_event(const Event& event) = 0;
  virtual void on_cq_woken(u32 cq_number) = 0;

 protected:
  ~EventSink() = default;
};

/// The most bytes that Adapter::check_health() returns.
inline constexpr std::size_t longest_failure = 383;

/// A running card. Every call is safe from any thread, but only one at a time collects events.
/// It outlives its objects. Once the card has failed, whatever needs a command throws.
class Adapter : Immovable {
 public:
  virtual ~Adapter() = default;

  /// All but what the PCI seam and the management agent know: name, model, numa_node and the GUIDs.
  /// The limits leave room for the agent: one PD, CQ and region, and every port's QP0 and QP1.
  [[nodiscard]] virtual DeviceInfo describe() const = 0;

  /// All but memory_source and pinned_bytes.
  [[nodiscard]] virtual DeviceUsage usage() const = 0;

  virtual std::unique_ptr<Pd> create_pd() = 0;
  virtual std::unique_ptr<Region> create_region(Pd& pd, const RegionSpec& spec) = 0;
  virtual std::unique_ptr<Ah> create_ah(Pd& pd, u8 port, const Address& address) = 0;
  virtual std::unique_ptr<Cq> create_cq(u32 depth) = 0;
  virtual std::unique_ptr<Srq> create_srq(Pd& pd, const SrqSizes& sizes) = 0;
  virtual std::unique_ptr<Qp> create_qp(const QpSpec& spec) = 0;

  /// Only for a QP that is not yet, and that is, a member.
  virtual void attach(Qp& qp, const Gid& group) = 0;
  virtual void detach(Qp& qp, const Gid& group) = 0;

  /// Starts link training; QP0 should be ready to receive. The agent closes each port that it opened.
  virtual void open_port(u8 port) = 0;
  virtual void close_port(u8 port) noexcept = 0;

  /// Replaces the port's whole capability mask.
  virtual void set_port_capabilities(u8 port, u32 mask) = 0;

  /// Some cards take rate limits relative to the link's rate, which the agent learns.
  virtual void note_link_rate(u8 port, u32 mbps) noexcept = 0;

  /// Gives a management packet to the firmware. `source` is null for the host's own requests, whose
  /// keys are not checked. Returns nothing if the firmware drops it. Works before open_port().
  virtual std::optional<Mad> process_mad(u8 port, const Mad& request, const MadSource* source) = 0;

  /// An eventfd that is readable when collect_events() has work, or nothing if it must be polled.
  [[nodiscard]] virtual std::optional<int> interrupt() const noexcept = 0;

  /// Clears the interrupt, hands over every waiting event, and arms the interrupt again. It costs no
  /// register access when there is none.
  virtual void collect_events(EventSink& sink) = 0;

  /// Looks for a catastrophic error, which raises no interrupt: call it a few times a second. Returns
  /// null if the card runs, and else an Error's message on why it was stopped, for this or any earlier
  /// reason. From then on, polls complete every outstanding request as flushed.
  virtual const char* check_health() noexcept = 0;
};

/// One PCI device id that a family knows.
struct CardType {
  u16 vendor_id;
  u16 device_id;
  const char* chip;
  const char* obstacle = nullptr;  ///< Why it cannot be driven, and the remedy.
};

struct Family {
  std::span<const CardType> cards;

  /// Resets the card and brings it up. A failure at any step unwinds.
  std::unique_ptr<Adapter> (*open)(pci::Function&, memory::DmaSpace&, const CardType&, const DeviceOptions&);
};

}  // namespace barehca::provider
