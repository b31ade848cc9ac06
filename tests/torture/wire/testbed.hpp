// Two model cards on a virtual clock, joined at port 1 by a cable that a test can spoil and listen to.
#pragma once

#include <barehca/device.hpp>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "lib/model/core/cable.hpp"
#include "lib/model/core/card.hpp"
#include "lib/wire/packet.hpp"

namespace barehca::torture {

using namespace std::chrono_literals;

/// The cable's end at one port.
class Tap final : public model::LinkEnd {
 public:
  explicit Tap(LinkEnd& port) : port_{port} {}

  /// Puts any bytes into the port, as if they had come over the cable.
  void inject(ConstBytes bytes) { port_.receive(bytes); }

  /// The same for a packet with right lengths and a right ICRC.
  void inject(const wire::Headers& headers, ConstBytes payload);

  /// If set, it sees each packet that is about to reach the port, and says whether it may.
  std::function<bool(const wire::Packet&)> admits;

 private:
  void attach(model::Link* link) override { port_.attach(link); }
  [[nodiscard]] std::optional<model::LinkMode> offer() const override { return port_.offer(); }
  void link_changed(std::optional<model::LinkMode> mode) override { port_.link_changed(mode); }
  void receive(ConstBytes bytes) override;
  void receive_damaged() override { port_.receive_damaged(); }
  void room_available() override { port_.room_available(); }

  LinkEnd& port_;
};

std::vector<u8> make_packet(const wire::Headers& headers, ConstBytes payload);

model::Card& card_of(const Device& device);

/// For one thread. The seed fixes all that the cards and the cable do.
struct Testbed : Immovable {
  /// The ports are Active when it returns.
  explicit Testbed(const std::string& profile, u64 seed = 1);

  /// Runs the cards and the cable, and neither driver.
  void run_cards(Timeout duration) const { model->advance(duration); }

  /// Runs both drivers too, in steps that grow while the cable is quiet.
  void run_drivers(Timeout duration);

  /// Drops the link, which then trains again.
  void replug();

  /// Throws if the ports do not come up.
  void wait_active() const;

  const std::string name;
  Device server;  ///< It has the lower GUID, and so manages the subnet.
  Device client;
  const std::shared_ptr<Model> model;  ///< It knows the broken rules of both cards.
  Tap to_client;
  Tap to_server;
  std::optional<model::Cable> cable;
};

}  // namespace barehca::torture
