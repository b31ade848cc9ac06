#pragma once

#include "lib/provider/catalog.hpp"
#include "lib/verbs/internals.hpp"
#include "lib/verbs/multicast.hpp"
#include "lib/verbs/progress_loop.hpp"
#include "lib/verbs/roster.hpp"

namespace barehca::detail {

/// An open card. Top to bottom, its members are the order of bring-up.
struct DeviceObject : Object {
  static constexpr const char* noun = "device";

  DeviceObject(provider::Slot claimed, const DeviceOptions& wanted, bool as_companion = false);
  ~DeviceObject();

  /// The device's one T, which is made as T(*this) at first use. The result holds the loop's lock.
  template <std::derived_from<verbs::Service> T>
  verbs::Locked<T> service() {
    return verbs::Locked<T>{loop, *this};
  }

  /// For a service: neither this handle nor any that is made from it keeps the device alive.
  Device borrow() { return Internals::handle(std::shared_ptr<DeviceObject>{std::shared_ptr<void>{}, this}); }

  /// Device::progress(): nothing if a thread does it.
  void progress();

  /// Asks `ready` until it says yes, making progress if no thread does. False at the timeout.
  /// Where it can, it sleeps on `signal`, which is raised when `ready` may have changed.
  template <class Ready>
  bool wait_until(const Ready& ready, Timeout timeout, const verbs::Signal* signal = nullptr) {
    return wait(std::cref(ready), timeout, signal);  // by reference, so that waiting needs no memory
  }

  const DeviceOptions options;
  const bool is_companion;
  const std::shared_ptr<Model> model;
  const std::function<void()> on_empty_poll;
  const std::unique_ptr<pci::Function> function;
  const std::unique_ptr<memory::DmaSpace> dma;
  const Log log;
  const std::unique_ptr<provider::Adapter> adapter;
  const DeviceInfo info;
  verbs::ProgressLoop loop;

  verbs::Quota domains{"protection_domains", info.limits.protection_domains, false};
  verbs::Quota regions{"regions", info.limits.regions};
  verbs::Quota completion_queues{"completion_queues", info.limits.completion_queues};
  verbs::Quota shared_receive_queues{"shared_receive_queues", info.limits.shared_receive_queues};
  verbs::Quota queue_pairs{"queue_pairs", info.limits.queue_pairs};

  /// Held for the control path of every queue, since one QP's reaches into the CQs and SRQ that it shares.
  std::mutex queue_mutex;
  verbs::Roster<QpObject> qp_roster{queue_mutex};
  verbs::Roster<CqObject> cq_roster{queue_mutex};
  verbs::Roster<SrqObject> srq_roster{queue_mutex};
  verbs::Multicast multicast{*adapter, info.limits, log};

  /// The card at the far end of a lone model's cable.
  std::unique_ptr<DeviceObject> companion;

 private:
  bool wait(const std::function<bool()>& ready, Timeout timeout, const verbs::Signal* signal);
};

}  // namespace barehca::detail
