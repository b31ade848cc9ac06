#pragma once

#include <set>
#include <thread>

#include "lib/agent/agent.hpp"
#include "lib/fabric/subnet_manager.hpp"
#include "lib/verbs/event_queue.hpp"
#include "lib/verbs/service_set.hpp"

namespace barehca::verbs {

/// All that a device does while the program does not call it: it collects the card's events, runs the
/// management agent, the subnet manager and the services, and watches the card's health. Safe from any
/// thread.
class ProgressLoop final : provider::EventSink, Immovable {
 public:
  /// Lets any thread use the agent and the services, between two steps. Releasing it asks for a step. It
  /// nests, and comes before DeviceObject::queue_mutex. Never wait while holding it.
  class Lock : Immovable {
   public:
    explicit Lock(ProgressLoop& loop);
    ~Lock();

   private:
    ProgressLoop& loop_;
  };

  /// While this lives, the loop takes steps for as long as the descriptor is readable.
  class Watch : Immovable {
   public:
    Watch(ProgressLoop& loop, int descriptor);
    ~Watch();

   private:
    ProgressLoop& loop_;
    const int descriptor_;
  };

  ProgressLoop(provider::Adapter& adapter, memory::DmaSpace& dma, Clock& clock, const DeviceOptions& options,
               const Log& log);
  ~ProgressLoop() { stop(); }

  EventQueue& events() noexcept { return events_; }
  agent::Agent& agent() noexcept { return agent_; }

  // These two need a Lock.
  ServiceSet& services() noexcept { return services_; }
  fabric::SubnetManager* subnet_manager() noexcept { return subnet_manager_ ? &*subnet_manager_ : nullptr; }

  /// False if step() is the program's to call.
  [[nodiscard]] bool has_thread() const noexcept { return thread_.joinable(); }

  /// Virtual or real, as the card's clock is.
  [[nodiscard]] Instant now() const noexcept;

  /// Does what is due, without sleeping, and returns when more will be.
  Instant step();

  /// Asks for another step, as a service must that has been given work by a younger one.
  void wake() const noexcept { work_.raise(); }

  /// Takes a step for every device that shares this one's virtual clock.
  void step_all_on_clock();

  /// Delivers the events that the card holds, so that none reaches a later object with the same number.
  void collect_events();

  /// Throws if the card has been found stopped.
  void require_running() const;

  /// Whether closing should wait for a service.
  [[nodiscard]] bool has_last_words();

  /// Takes no more steps, and destroys the services.
  void stop() noexcept;

 private:
  void on_event(const Event& event) override;
  void on_cq_woken(u32 cq_number) override;
  void publish(const Event& event);
  void run();
  void sleep(Duration longest, std::optional<int> interrupt);
  Instant manage(Instant now);
  void check_health();

  provider::Adapter& adapter_;
  Clock& clock_;
  const Log& log_;
  EventQueue events_;
  Signal work_;
  ServiceSet services_{log_};
  agent::Agent agent_;
  std::optional<fabric::SubnetManager> subnet_manager_;

  std::recursive_mutex step_mutex_;
  u32 lock_depth_ = 0;
  std::set<int> watched_;
  std::mutex collect_mutex_;
  Instant next_health_check_{};
  std::string failure_;  // written once, before failed_, and with no need of memory
  std::atomic<bool> failed_ = false;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

/// A service, together with the lock that it needs.
template <class T>
class Locked : Immovable {
 public:
  /// Makes a T from `arguments` if the loop has none yet.
  template <class... Args>
  explicit Locked(ProgressLoop& loop, Args&... arguments) : lock_{loop} {
    Service* found = loop.services().find(typeid(T));
    if (found == nullptr) {
      loop.require_running();
      found = &loop.services().add(typeid(T), std::make_unique<T>(arguments...));
    }
    service_ = static_cast<T*>(found);
  }

  T* operator->() const noexcept { return service_; }
  T& operator*() const noexcept { return *service_; }

 private:
  ProgressLoop::Lock lock_;
  T* service_;
};

}  // namespace barehca::verbs
