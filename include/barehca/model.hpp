#pragma once

#include <barehca/export.h>

#include <barehca/types.hpp>
#include <string>
#include <vector>

namespace barehca {

/// A test's hold on the software card behind a "model:" device. It stays valid after the device is
/// closed, so that the rules of tear-down can be checked too. Safe from any thread.
/// Not for programs to derive from: it grows at its end.
class BHCA_API Model {
 public:
  virtual ~Model() = default;

  /// One line for each rule of the real card that was broken so far, DMA faults included.
  [[nodiscard]] virtual std::vector<std::string> broken_rules() const = 0;

  /// For a device opened with the `stepped` option: runs the model for that long on its virtual clock.
  virtual void advance(Timeout duration) = 0;

  virtual void pull_cable(std::uint8_t port) = 0;
  virtual void plug_cable(std::uint8_t port) = 0;

  /// The next firmware command with this opcode does nothing and answers `status`.
  virtual void fail_next_command(std::uint32_t opcode, std::uint8_t status) = 0;

  /// The card reports a catastrophic error and stops.
  virtual void fail_card() = 0;
};

}  // namespace barehca
