#pragma once

#include <set>

#include "lib/model/core/cable.hpp"
#include "lib/model/embedded/clocks.hpp"
#include "lib/model/embedded/socket.hpp"
#include "lib/model/embedded/switches.hpp"

namespace barehca::model::embedded {

/// A world of up to two cards that are cabled port to port, or of one whose first port is cabled to a
/// switch. All but runner(), virtual_clock() and leave_switch() needs a Runner::Turn.
class Rig : Immovable {
 public:
  /// Which of the two cards.
  using End = std::size_t;

  explicit Rig(const Options& options);
  ~Rig();

  Runner& runner() noexcept { return runner_; }
  Clock& virtual_clock() noexcept { return virtual_clock_; }

  [[nodiscard]] bool in_use() const;

  /// An end that no driver has open, with the card that `options` ask for. Throws Error if there is none.
  End prepare_end(const Options& options);

  /// Frees the card's port of the switch, if it has one, for good.
  void leave_switch() noexcept;

  Socket& socket(End end) { return *sockets_.at(end); }

  /// Null unless both cards have that port.
  Cable* cable(u32 port);

  /// This also holds for a cable that is laid later.
  void set_plugged(u32 port, bool plugged);

  [[nodiscard]] const std::vector<std::string>& broken_rules() const { return broken_rules_; }

 private:
  [[nodiscard]] End choose_end(const Options& options) const;
  void plug_into_switch(const Options& options);
  void capture_to(const std::string& path);
  void lay_cables();
  void collect_doorbells();
  void on_report(const Report& report);

  std::unique_ptr<SwitchSeat> seat_;
  Runner runner_;
  VirtualClock virtual_clock_{runner_, [this] { collect_doorbells(); }};
  std::vector<std::string> broken_rules_;
  std::string capture_path_;
  std::shared_ptr<wire::CaptureFile> capture_;
  std::array<std::unique_ptr<Socket>, 2> sockets_;
  std::vector<std::unique_ptr<Cable>> cables_;
  std::set<u32> pulled_;
  std::optional<fabric::Uplink> uplink_;
};

}  // namespace barehca::model::embedded
