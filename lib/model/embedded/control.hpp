#pragma once

#include <barehca/model.hpp>
#include <functional>

#include "lib/model/embedded/rig.hpp"

namespace barehca::model::embedded {

/// The public Model, and more for this project's own tests.
class Control final : public Model {
 public:
  Control(std::shared_ptr<Rig> rig, Rig::End end) : rig_{std::move(rig)}, end_{end} {}

  /// Every Model is one of these.
  static Control& of(Model& model) { return static_cast<Control&>(model); }

  /// Those of both cards on the cable.
  [[nodiscard]] std::vector<std::string> broken_rules() const override;
  void advance(Timeout duration) override;
  void pull_cable(std::uint8_t port) override { set_plugged(port, false); }
  void plug_cable(std::uint8_t port) override { set_plugged(port, true); }
  void fail_next_command(std::uint32_t opcode, std::uint8_t status) override;
  void fail_card() override;

  /// `action` runs while the model stands still, and must not call the device.
  void with_card(const std::function<void(Card&)>& action);
  void with_cable(u32 port, const std::function<void(Cable&)>& action);

  /// As if the card's reset_method in sysfs were "bus".
  void allow_reset_from_bridge();

 private:
  void set_plugged(u32 port, bool plugged);

  std::shared_ptr<Rig> rig_;
  Rig::End end_;
};

}  // namespace barehca::model::embedded
