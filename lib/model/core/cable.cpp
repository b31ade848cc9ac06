#include "lib/model/core/cable.hpp"

#include <map>

#include "lib/model/core/packet_queue.hpp"
#include "lib/wire/capture_file.hpp"

namespace barehca::model {
namespace {

bool is_management(ConstBytes bytes) {
  wire::Packet packet;
  return wire::parse(bytes, packet) == wire::ParseError::none && packet.bth.destination_qpn <= 1;
}

}  // namespace

/// One direction of a cable.
class Cable::Lane final : public Link {
 public:
  Lane(Cable& cable, u8 direction, LinkEnd& from, LinkEnd& to)
      : cable_{cable}, direction_{direction}, from_{from}, to_{to} {}

  Bytes claim() override { return queue_.claim(); }

  void send(std::size_t length) override {
    if (!cable_.trained_) return;
    ++cable_.packets_;
    if (cable_.capture_) {
      cable_.capture_->write(cable_.world_.now().time_since_epoch(), direction_,
                             queue_.claim().first(length));
    }
    queue_.push(length);
    delivery_.wake();
  }

  void retrain() override { cable_.retrain(); }

  LinkEnd& sender() { return from_; }

  void drop_all() {
    queue_.clear();
    release_.cancel();
    delayed_.clear();
    late_delivery_.cancel();
  }

 private:
  /// A packet that is held back goes after the next one, or after this long.
  static constexpr Duration longest_hold = std::chrono::microseconds{50};

  void deliver_all() {
    if (cable_.capture_) cable_.capture_->flush();
    const Impairments& odds = cable_.impairments_;
    const bool perfect = odds.loss == 0 && odds.duplication == 0 && odds.reordering == 0 &&
                         odds.corruption == 0 && odds.delay == 0;
    for (; !queue_.empty(); queue_.pop()) {
      if (perfect || (is_management(queue_.front()) ? odds.spare_management : odds.spare_data)) {
        to_.receive(queue_.front());
      } else {
        mistreat(queue_.front(), odds);
      }
    }
    from_.room_available();
  }

  void mistreat(ConstBytes packet, const Impairments& odds) {
    Random& random = cable_.world_.random();
    if (random.chance(odds.loss)) return;
    if (random.chance(odds.corruption)) return corrupt(packet);
    if (odds.delay != 0 && random.chance(odds.delay)) return delay(packet, odds.longest_delay);
    if (!release_.pending() && random.chance(odds.reordering)) {
      held_.assign(packet.begin(), packet.end());
      release_.wake_after(longest_hold);
      return;
    }
    to_.receive(packet);
    if (random.chance(odds.duplication)) to_.receive(packet);
    if (release_.pending()) {
      release_.cancel();
      to_.receive(held_);
    }
  }

  void delay(ConstBytes packet, Duration longest) {
    World& world = cable_.world_;
    const Duration pause{world.random().below(static_cast<u64>(longest.count()) + 1)};
    delayed_.emplace(world.now() + pause, std::vector<u8>{packet.begin(), packet.end()});
    late_delivery_.wake_after(delayed_.begin()->first - world.now());
  }

  void deliver_late() {
    to_.receive(delayed_.extract(delayed_.begin()).mapped());
    if (!delayed_.empty()) late_delivery_.wake_after(delayed_.begin()->first - cable_.world_.now());
  }

  // Half the damage is done on the wire, where the VCRC catches it. The rest is done as inside a switch,
  // which sends a fresh VCRC, so that only the receiver's ICRC and header checks can.
  void corrupt(ConstBytes packet) {
    Random& random = cable_.world_.random();
    if (random.chance(0.5)) return to_.receive_damaged();
    damaged_.assign(packet.begin(), packet.end());
    const std::size_t first = (packet[1] & 1) != 0 ? wire::lrh_size + wire::grh_size : wire::lrh_size;
    damaged_[first + random.below(packet.size() - first)] ^= static_cast<u8>(1U << random.below(8));
    to_.receive(damaged_);
  }

  Cable& cable_;
  u8 direction_;
  LinkEnd& from_;
  LinkEnd& to_;
  PacketQueue queue_;
  std::vector<u8> held_;
  std::vector<u8> damaged_;
  std::multimap<Instant, std::vector<u8>> delayed_;
  Task delivery_{cable_.world_, [this] { deliver_all(); }};
  Task release_{cable_.world_, [this] { to_.receive(held_); }};
  Task late_delivery_{cable_.world_, [this] { deliver_late(); }};
};

Cable::Cable(World& world, LinkEnd& first, LinkEnd& second)
    : world_{world},
      lanes_{std::make_unique<Lane>(*this, 0, first, second),
             std::make_unique<Lane>(*this, 1, second, first)},
      training_{world, [this] { finish_training(); }} {
  plug();
}

Cable::~Cable() { unplug(); }

void Cable::plug() {
  if (plugged_) return;
  plugged_ = true;
  for (const auto& lane : lanes_) lane->sender().attach(lane.get());
  retrain();
}

void Cable::unplug() {
  if (!plugged_) return;
  plugged_ = false;
  retrain();
  for (const auto& lane : lanes_) lane->sender().attach(nullptr);
}

void Cable::capture(const std::string& path) { capture(std::make_shared<wire::CaptureFile>(path)); }

void Cable::retrain() {
  training_.cancel();
  if (trained_) {
    trained_ = false;
    for (const auto& lane : lanes_) lane->drop_all();
    for (const auto& lane : lanes_) lane->sender().link_changed(std::nullopt);
  }
  if (plugged_ && lanes_[0]->sender().offer() && lanes_[1]->sender().offer())
    training_.wake_after(training_time);
}

void Cable::finish_training() {
  const auto first = lanes_[0]->sender().offer();
  const auto second = lanes_[1]->sender().offer();
  if (!first || !second) return;
  const LinkMode best{.widths = std::bit_floor<u8>(first->widths & second->widths),
                      .speeds = std::bit_floor<u8>(first->speeds & second->speeds)};
  if (best.widths == 0 || best.speeds == 0) return;
  trained_ = true;
  for (const auto& lane : lanes_) lane->sender().link_changed(best);
}

}  // namespace barehca::model
