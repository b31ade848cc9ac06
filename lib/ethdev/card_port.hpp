#pragma once

#include <barehca/device.hpp>

#include "lib/base/immovable.hpp"
#include "lib/ethdev/arguments.hpp"

namespace barehca::ethdev {

/// The sole use of one port of a card. A card opens only once, so the users of its two ports share it.
class CardPort : Immovable {
 public:
  /// The card's messages are logged under `name`.
  CardPort(const Arguments& arguments, const std::string& name);
  ~CardPort();

  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] Port port() const { return device_->port(number_); }

 private:
  [[nodiscard]] std::shared_ptr<Device> find_shared() const;

  const std::string device_name_;
  const u8 number_;
  std::shared_ptr<Device> device_;
};

}  // namespace barehca::ethdev
