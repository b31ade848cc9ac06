#include "lib/inspect/service.hpp"

#include <barehca/error.hpp>

#include "lib/inspect/publisher.hpp"
#include "lib/inspect/telemetry.hpp"
#include "lib/verbs/device_object.hpp"

namespace barehca::inspect {
namespace {

class Service final : public verbs::Service {
 public:
  explicit Service(detail::DeviceObject& device) : telemetry_{device} {
    try {
      publisher_.emplace(device.info.name, [&device] { return describe_as_json(device); });
    } catch (const Error& error) {
      device.log(LogLevel::warning, "barehca top will not see this device: {}", error.what());
    }
  }

  Instant progress(Instant now) override { return publisher_ ? publisher_->progress(now) : Instant::max(); }

 private:
  TelemetryEntry telemetry_;
  std::optional<Publisher> publisher_;
};

}  // namespace

void start_service(detail::DeviceObject& device) { device.service<Service>(); }

}  // namespace barehca::inspect
