#pragma once

#include <list>

#include "apps/lab/options.hpp"
#include "apps/lab/referee.hpp"
#include "apps/lab/slot.hpp"
#include "apps/lab/system.hpp"
#include "lib/model/core/cable.hpp"

namespace barehca::lab {

/// The cards and cables of one guest, on real time and in one thread.
class Server : Immovable {
 public:
  /// Throws if the options are wrong.
  explicit Server(const Options& options);

  /// Starts `qemu` with the cards added, and serves them until it ends. Returns its status. Call it once.
  int run(std::vector<std::string> qemu);

  [[nodiscard]] u64 violations() const { return referee_.violations(); }

 private:
  struct Connection {
    Connection(std::string_view profile, Placement place, model::World& world, Qtest& qtest)
        : placement{place}, slot{profile, place, world, qtest} {}

    Placement placement;
    Slot slot;
    SocketPair sockets;
  };

  void lay_cables(const std::string& capture_path);
  void add_devices(std::vector<std::string>& qemu) const;
  [[nodiscard]] std::optional<Usage> usage_of(u32 index) const;
  void serve();
  std::optional<Duration> run_cards();

  model::World world_;
  Referee referee_;
  SocketPair qtest_sockets_;
  Qtest qtest_{qtest_sockets_.ours};
  std::vector<std::unique_ptr<Connection>> connections_;
  std::list<model::Cable> cables_;
  Meter meter_{[this](u32 index) { return usage_of(index); }};
};

}  // namespace barehca::lab
