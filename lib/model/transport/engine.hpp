#pragma once

#include <memory>

#include "lib/model/core/card.hpp"
#include "lib/model/transport/node.hpp"
#include "lib/model/transport/queue_pair.hpp"

namespace barehca::model::transport {

struct Adapter;

/// The InfiniBand half of one card: its ports, their management agent, and the transport of its QPs.
/// Port numbers count from 1, and the front end has checked them. It must outlive its QPs.
class Engine : Immovable {
 public:
  Engine(Card& card, FrontEnd& front_end, const NodeProfile& profile);
  ~Engine();

  /// A QP in INIT. No other QP has its number, or is the same special QP of the same port.
  std::unique_ptr<QueuePair> create_qp(const QpSetup& setup, const QpAttributes& attributes,
                                       WorkQueues& queues);

  /// For Card::port().
  LinkEnd& link_end(u32 port);

  /// Starts link training, with limits no greater than the profile's.
  void open_port(u32 port, const PortLimits& limits);
  void close_port(u32 port);
  [[nodiscard]] bool port_is_open(u32 port) const;
  [[nodiscard]] PortState port_state(u32 port) const;

  /// Replaces the whole mask. A change is announced to the subnet manager by a trap.
  void set_capability_mask(u32 port, u32 mask);
  void reset_qkey_violations(u32 port);

  /// For drivers that override the GUIDs of the profile.
  void set_node_guid(u64 guid);
  void set_system_image_guid(u64 guid);
  void set_port_guid(u32 port, u64 guid);

  /// MAD_IFC, on an open or a closed port. Nothing means that the packet is to be dropped silently.
  /// The answer's direction bit and hop pointer are as they were in the request.
  std::optional<Mad> process_mad(u32 port, const Mad& request, const MadOrigin& origin);

  /// Stops all traffic, DMA and calls to the front end until reset(), as when firmware dies. Links drop.
  void halt();

  /// Back to power-on, with cables still plugged in. Destroy the QPs first. Calls no front end.
  void reset();

 private:
  std::unique_ptr<Adapter> adapter_;
};

}  // namespace barehca::model::transport
