#pragma once

#include "lib/cm/session.hpp"

namespace barehca::cm {

/// A QueuePair that the manager takes through its states. It is moved only within the program's own calls,
/// since nothing guards its data path against another thread.
class MovedQp {
 public:
  /// Throws unless it is of this device, and for RC and UC in reset or init.
  MovedQp(const QueuePair& handle, const detail::DeviceObject& device);

  [[nodiscard]] const QpDescription& description() const { return description_; }

  /// So that receives can be posted.
  void leave_reset() const;

  /// To ready_to_send. If that fails, it is in reset.
  void connect(const Session& session);

  /// To error, unless it has been reset since connect().
  void flush() const;

 private:
  std::weak_ptr<detail::QpObject> object_;
  QpDescription description_;
  std::optional<u32> send_psn_;
};

}  // namespace barehca::cm
