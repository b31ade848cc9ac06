#pragma once

#include <map>
#include <memory>
#include <vector>

#include "lib/model/fabric/switch/agent.hpp"
#include "lib/wire/capture_file.hpp"

namespace barehca::model::fabric {

/// What a switch does that its senders cannot do for it: training links, answering and forwarding
/// management packets, sending traps, and recording traffic. It has no thread or lock of its own.
class Switch : Immovable {
 public:
  /// `capture` may be null.
  Switch(Backplane& backplane, std::unique_ptr<wire::CaptureFile> capture);

  /// For a card that comes or goes. Call serve() soon after.
  void set_occupied(u32 port, bool occupied);

  /// Deals with the callers of the management port. Returns when there is more to do without a caller.
  Instant serve();

  /// False once some of the capture could not be written.
  [[nodiscard]] bool capture_is_whole() const { return capture_is_whole_; }

 private:
  struct Arrival {
    u32 port;
    std::vector<u8> bytes;
  };

  void collect(u32 port);
  void receive(const Arrival& arrival);
  void receive_directed(u32 port, const wire::Packet& packet, const Mad& request);
  void respond(u32 port, const wire::Packet& request, const Mad& response);
  Instant repeat_trap(Instant now);
  void send_smp(PortSet ports, u16 dlid, const Mad& packet);
  void send(u32 port, const wire::Headers& headers, const Mad& payload);
  void record(Instant time, u8 direction, ConstBytes packet);

  Backplane& backplane_;
  Ports ports_{backplane_};
  SwitchAgent agent_{ports_, backplane_.forwarding()};
  std::multimap<Instant, Arrival> arrivals_;  // by when they were sent
  Instant trap_due_;
  std::unique_ptr<wire::CaptureFile> capture_;
  Duration wall_clock_offset_;
  Instant last_recorded_;
  bool capture_is_whole_ = true;
};

}  // namespace barehca::model::fabric
