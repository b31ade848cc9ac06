#pragma once

#include "lib/model/core/world.hpp"
#include "lib/model/fabric/membership.hpp"

namespace barehca::model::fabric {

/// The cable from a card's port to a switch. It puts each packet straight into the ring of the port that
/// the switch's tables name, and holds the card back while that ring is full.
///
/// The world's owner calls take_in() before it runs the world and settle() after, whenever the station's
/// bell has rung.
class Uplink final : public Link {
 public:
  /// A packet that finds no room for this long is dropped, as at the head of a real switch's queue.
  static constexpr Duration longest_hold = std::chrono::seconds{2};

  /// All three must outlive it.
  Uplink(World& world, Membership& membership, LinkEnd& end);
  ~Uplink();

  void set_plugged(bool plugged);

  [[nodiscard]] bool has_callers() const { return station_.callers != 0; }
  [[nodiscard]] u64 packets_taken() const { return station_.traffic.packets_taken; }
  void take_in();
  void settle(bool more_to_run);

  Bytes claim() override { return owed_ != 0 ? Bytes{} : Bytes{packet_}; }
  void send(std::size_t length) override;
  void retrain() override;
  [[nodiscard]] bool has_caught_up(u16 lid, CatchUp& progress) override;

 private:
  struct Intake {
    Instant time;
    u64 packets_sent;
  };

  [[nodiscard]] ConstBytes packet() const { return {packet_.data(), length_}; }
  bool loses_packet();
  void forward();
  void retry_held_packet();
  void drop_held_packet();
  void call_receivers();
  void receive_from(u32 port);
  void follow_training();
  void drop_link();
  void look_for_switch();

  World& world_;
  Membership& membership_;
  Backplane& backplane_;
  Station& station_;
  LinkEnd& end_;
  const u32 port_;
  Random random_;

  bool plugged_ = true;
  u32 request_;
  std::optional<Training> link_;

  PacketBuffer packet_{};
  std::size_t length_ = 0;
  PortSet owed_ = 0;     // where `packet_` has yet to go
  PortSet stalled_ = 0;  // ports that are not waited for until they take a packet again
  PortSet to_call_ = 0;

  Instant taken_in_at_;
  std::optional<Intake> oldest_unanswered_;

  Task calling_{world_, [this] { call_receivers(); }};
  Task hold_limit_{world_, [this] { drop_held_packet(); }};
  Task switch_check_{world_, [this] { look_for_switch(); }};
};

}  // namespace barehca::model::fabric
