#pragma once

#include "lib/model/core/packet_queue.hpp"
#include "lib/model/core/world.hpp"

namespace barehca::model::transport {

class Port;
class Transmitter;

/// One side of a QP, which takes turns with others at a port.
class PacketSource : Immovable {
 public:
  virtual ~PacketSource() = default;

  /// Sends at most one packet. True asks for another turn.
  virtual bool take_turn(Transmitter& transmitter) = 0;

  void leave_queue() { turn_.leave(); }

 private:
  friend Transmitter;
  List<PacketSource>::Link turn_{this};
};

/// The sending half of a port. A source gets a turn only when there is room for a packet, so nothing
/// queues but the sources themselves.
class Transmitter : Immovable {
 public:
  Transmitter(World& world, Port& port);

  void queue_request(PacketSource& source);

  /// Responses go first, or a busy port would make its peers time out.
  void queue_response(PacketSource& source);

  /// The link has room again, or has gone.
  void resume();

  /// Within a turn: starts a packet and returns where its payload goes. It is abandoned unless finished.
  Bytes begin(const wire::Headers& headers, std::size_t payload_size);
  void finish();

  void drop_looped_packets() { looped_.clear(); }

 private:
  enum class Route : u8 { discard, link, loop, link_and_loop };

  void run();
  [[nodiscard]] bool has_room();
  Route route_of(const wire::Headers& headers, std::size_t payload_size);

  Port& port_;
  List<PacketSource> requests_;
  List<PacketSource> responses_;
  PacketQueue looped_;
  Task task_;
  Route route_ = Route::discard;
  Bytes buffer_;
};

}  // namespace barehca::model::transport
