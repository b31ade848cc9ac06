#pragma once

#include <barehca/event.hpp>
#include <mutex>

#include "lib/agent/service.hpp"
#include "lib/provider/adapter.hpp"

namespace barehca::agent {

/// Remembers one port's attributes, and makes events of their changes. The card itself reports only
/// "active" and "down": the rest is learnt by polling, and by watching what a subnet manager sets.
/// Safe from any thread.
class PortMonitor : Immovable {
 public:
  struct Listener {
    std::function<void(const Event&)> on_event;
    std::function<void()> on_work;  ///< The agent or a manager has something to do before it is due.
  };

  PortMonitor(provider::Adapter& adapter, u8 port, u32 pkey_count, Listener listener);

  [[nodiscard]] PortStatus status() const;

  /// Zero, which is no partition's, past the end of the table.
  [[nodiscard]] u16 pkey(u32 index) const;

  /// Asks the card.
  PortStatus refresh();

  /// Refreshes if it is time to, and returns when it next will be.
  Instant poll(Instant now);

  void set_capability(u32 bit, bool on);

  void note_card_event(EventKind kind);
  void note_manager_request(bool is_set);

  /// After the firmware has accepted a subnet management Set.
  void note_set(const Mad& request);

 private:
  void read_port();
  void read_pkeys();
  void adopt(const PortStatus& next);
  void raise(EventKind kind) const;

  provider::Adapter& adapter_;
  const u8 port_;
  const Listener listener_;

  mutable std::mutex mutex_;
  PortStatus status_;
  std::vector<u16> pkeys_;
  Instant next_poll_{};
  std::optional<Instant> settled_since_;
};

}  // namespace barehca::agent
