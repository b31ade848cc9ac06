#pragma once

#include <list>

#include "lib/agent/agent.hpp"
#include "lib/management/message.hpp"
#include "lib/management/rmpp.hpp"

namespace barehca::management {

namespace mad = wire::mad;
using agent::Route;
using barehca_private::Waiting;
using mad::Mad;

/// Whether it carries the transaction id of the one to whom it goes.
bool is_reply(const Mad& packet);

/// The traffic of one of a program's agents: transaction ids, timeouts, retries and RMPP in both directions.
class Exchanges : Immovable {
 public:
  static constexpr std::size_t max_unfinished_sends = 4096;
  static constexpr std::size_t max_incoming_transfers = 64;
  static constexpr std::size_t max_message_bytes = 16 << 20;
  static constexpr std::size_t max_unasked_bytes = 256 << 10;

  enum class Origin : u8 { unasked, response, timeout };

  /// Returns false if there is no room.
  using Deliver = std::function<bool(std::vector<u8> bytes, const Route& peer, Origin origin)>;

  /// `id` is not 0, and becomes the top half of its transaction ids.
  Exchanges(agent::Agent& agent, u32 id, bool whole_messages, Deliver deliver)
      : agent_{agent}, id_{id}, whole_messages_{whole_messages}, deliver_{std::move(deliver)} {}

  [[nodiscard]] static u32 id_in(const Mad& reply);

  /// Throws if the message cannot be sent as it is.
  void send(ConstBytes message, const Route& route, Waiting waiting, Instant now);

  /// False if the packet is dropped.
  bool receive(const Mad& packet, const Route& sender, Instant now);

  /// Sends again, or gives up, where the time has run out. Returns when it next will.
  Instant progress(Instant now);

 private:
  struct Outgoing {
    Mad packet;
    Route route;
    Waiting waiting;
    std::optional<rmpp::Sender> transfer;
    u32 retries_left = 0;
    Instant deadline{};
  };

  struct Incoming {
    Mad first;
    Route sender;
    rmpp::Receiver transfer;
    Instant deadline{};
  };

  using Sent = std::list<Outgoing>::iterator;
  using Arriving = std::list<Incoming>::iterator;

  [[nodiscard]] Outgoing prepare(ConstBytes message, const Route& route, Waiting waiting) const;
  void require_room_for(const Outgoing& outgoing) const;
  void transmit(Outgoing& outgoing, Instant now);
  void expire(Sent sent, Instant now);
  void give_up(Sent sent);

  bool hand_over(std::vector<u8> bytes, const Mad& first, const Route& sender);
  bool take_segment(const Mad& packet, const Route& sender, Instant now);
  bool take_acknowledgement(const Mad& packet, const Route& sender, Instant now);
  bool end_transfers(const Mad& packet, const Route& sender);
  bool refuse(const Mad& packet, const Route& sender, rmpp::Status status);
  bool make_room_for_transfer();

  Sent answered_by(const Mad& packet, const Route& sender);
  Arriving transfer_of(const Mad& packet, const Route& sender);

  agent::Agent& agent_;
  const u32 id_;
  const bool whole_messages_;
  const Deliver deliver_;
  std::list<Outgoing> outgoing_;
  std::list<Incoming> incoming_;
};

}  // namespace barehca::management
