#pragma once

#include <thread>

#include "lib/agent/agent.hpp"
#include "lib/fabric/subnet_manager.hpp"
#include "lib/verbs/event_queue.hpp"

namespace barehca::verbs {

/// All that a device does while the program does not call it: it collects the card's events, runs the
/// management agent and the subnet manager, and watches the card's health. Safe from any thread.
class ProgressLoop final : provider::EventSink, Immovable {
 public:
  ProgressLoop(provider::Adapter& adapter, memory::DmaSpace& dma, Clock& clock, const DeviceOptions& options,
               const Log& log);
  ~ProgressLoop();

  EventQueue& events() noexcept { return events_; }
  agent::Agent& agent() noexcept { return agent_; }

  /// False if step() is the program's to call.
  [[nodiscard]] bool has_thread() const noexcept { return thread_.joinable(); }

  /// Virtual or real, as the card's clock is.
  [[nodiscard]] Instant now() const noexcept;

  /// Does what is due, without sleeping, and returns when more will be.
  Instant step();

  /// Takes a step for every device that shares this one's virtual clock.
  void step_all_on_clock();

  /// Delivers the events that the card holds, so that none reaches a later object with the same number.
  void collect_events();

  /// Throws if the card has been found stopped.
  void require_running() const;

 private:
  void on_event(const Event& event) override;
  void on_cq_woken(u32 cq_number) override;
  void run();
  Instant manage(Instant now);
  void check_health();

  provider::Adapter& adapter_;
  Clock& clock_;
  const Log& log_;
  EventQueue events_;
  Signal work_;
  agent::Agent agent_;
  std::optional<fabric::SubnetManager> subnet_manager_;

  std::mutex step_mutex_;
  std::mutex collect_mutex_;
  Instant next_health_check_{};
  std::string failure_;  // written once, before failed_
  std::atomic<bool> failed_ = false;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace barehca::verbs
