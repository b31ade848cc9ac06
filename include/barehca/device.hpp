#pragma once

#include <barehca/device_info.hpp>
#include <barehca/device_options.hpp>
#include <barehca/event.hpp>
#include <barehca/model.hpp>
#include <barehca/port.hpp>
#include <barehca/protection_domain.hpp>
#include <vector>

namespace barehca {

/// The adapters in this machine, by PCI address. It opens none.
BHCA_API std::vector<Listing> list_devices();

/// The names that may follow "model:".
BHCA_API std::vector<std::string> list_models();

/// The library's release, as "MAJOR.MINOR.PATCH".
BHCA_API const char* version() noexcept;

/// One whole card. It is shut down when the last handle that came from it is destroyed.
/// Its calls, and those of its ports and protection domains, are safe from any thread.
class BHCA_API Device : public detail::Handle<detail::DeviceObject> {
 public:
  /// `name` is a PCI address, "model:PROFILE[,OPTION...]", or empty: then it is what BAREHCA_DEVICE in
  /// the environment says, and without that, the first card.
  static Device open(std::string_view name, const DeviceOptions& options = {});

  [[nodiscard]] const DeviceInfo& info() const noexcept;
  [[nodiscard]] DeviceUsage usage() const;

  /// Ports are numbered from 1.
  [[nodiscard]] Port port(std::uint8_t number) const;

  ProtectionDomain create_pd();
  CompletionQueue create_cq(const CqOptions& options = {});

  /// The oldest event, waiting up to `timeout` for one. Those of a destroyed object are dropped.
  std::optional<Event> next_event(Timeout timeout = {});

  /// For epoll: readable while an event is waiting. It belongs to the device.
  [[nodiscard]] int event_descriptor() const noexcept;

  /// With Progress::manual: answers management packets and collects events. It never sleeps.
  void progress();

  /// Null unless the name began with "model:".
  [[nodiscard]] std::shared_ptr<Model> model() const noexcept;
};

}  // namespace barehca
