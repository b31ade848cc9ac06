#pragma once

#include <gtest/gtest.h>

#include "lib/model/core/card.hpp"
#include "tests/torture/host/tap.hpp"
#include "tests/torture/torture.hpp"

namespace barehca::torture {

using namespace std::chrono_literals;

/// On a card's virtual clock, for any one thing that should happen.
inline constexpr Timeout patience = 10s;

/// One stepped model card that is opened again and again through a Tap, and a peer at the far end of its
/// cable that nothing is done to.
class Bench : public testing::TestWithParam<std::string> {
 public:
  Bench();

  static IpInterface own_ip() { return {IpAddress::from_v4(0x0a000001), 24}; }
  static IpInterface peer_ip() { return {IpAddress::from_v4(0x0a000002), 24}; }

  [[nodiscard]] provider::Slot claim();
  [[nodiscard]] Device open() { return bring_up(claim(), options); }
  [[nodiscard]] Device open_active();

  void with_card(const std::function<void(model::Card&)>& action);
  [[nodiscard]] Instant now();

  /// Lets the cards run, and neither driver.
  void advance(Timeout duration) { model_->advance(duration); }

  [[nodiscard]] bool logged(std::string_view words) const;

  /// Each line names a rule that was broken since the last call. A card that was cut off from memory may
  /// have tried to reach it, which is what the cut is for, so that is left out if it `was_stopped`.
  std::vector<std::string> take_broken_rules(bool was_stopped = false);

  Hooks hooks;
  std::vector<std::string> log;
  DeviceOptions options;

 protected:
  void TearDown() override;

  Device peer_;

 private:
  std::string name_;
  std::shared_ptr<Model> model_;
};

/// The events that come within that time, apart from those about ports.
std::vector<Event> events_within(Device& device, Timeout time);

/// The message of the Error that `action` throws, if it throws one.
std::optional<std::string> error_of(const std::function<void()>& action);

inline bool mentions(std::string_view text, std::string_view words) {
  return text.find(words) != std::string_view::npos;
}

inline const std::vector<std::string> no_broken_rules;

inline const auto families = testing::Values("sinai", "arbel", "tavor", "cx2", "cx3");
inline std::string family_name(const testing::TestParamInfo<std::string>& family) { return family.param; }

}  // namespace barehca::torture

namespace barehca {

inline std::ostream& operator<<(std::ostream& out, const Event& event) {
  return out << describe(event.kind) << " " << event.number;
}

}  // namespace barehca
