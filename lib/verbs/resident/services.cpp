// The one place where lib/verbs names the services above it.
#include "lib/cm/service.hpp"
#include "lib/inspect/service.hpp"
#include "lib/subnet/subnet.hpp"
#include "lib/verbs/device_object.hpp"

namespace barehca::verbs {

void start_resident_services(detail::DeviceObject& device) {
  if (!device.is_companion) subnet::take_ip_from_environment(device);
  device.service<cm::Service>();
  // A stepped model's course must not depend on who looks.
  if (!device.is_companion && !device.function->clock().is_virtual()) inspect::start_service(device);
}

}  // namespace barehca::verbs
