// Turns what the host refuses into a cause and a remedy.
#pragma once

#include <system_error>

#include "lib/pci/host.hpp"

namespace barehca::pci::vfio {

struct Obstacle {
  std::errc code;
  std::string cause;
  std::string remedy;
  std::string command;  ///< A shell line for root that carries the remedy out, if there is one.

  /// All of it in one line.
  [[nodiscard]] std::string text() const;

  /// Throws that as an Error.
  [[noreturn]] void raise() const;
};

bool is_vfio_driver(std::string_view driver);

std::optional<Obstacle> iommu_obstacle(const Host& host, const FunctionInfo& function);
std::optional<Obstacle> binding_obstacle(const FunctionInfo& function);

/// The first device of the function's IOMMU group that a kernel driver holds.
std::optional<Obstacle> group_obstacle(const Host& host, const FunctionInfo& function);

/// The first of those three.
std::optional<Obstacle> first_obstacle(const Host& host, const FunctionInfo& function);

/// `error` is the errno of opening `node`, a file in /dev/vfio.
Obstacle node_obstacle(const Host& host, Address address, const std::string& node, int error);

Obstacle locked_memory_obstacle(std::string_view name, u64 limit, u64 needed);

// The rest throw Error.

/// Returns only if there is no first_obstacle().
void require_ready(const Host& host, const FunctionInfo& function);

[[noreturn]] void fail_to_open(const Host& host, Address address, const std::string& node, int error);

/// `error` is the errno of mapping `bytes` for the device called `name`.
[[noreturn]] void fail_to_map(const Host& host, std::string_view name, u64 bytes, int error);

/// For a step that has no known way to fail.
[[noreturn]] void fail_step(std::string_view name, std::string_view step, int error);

}  // namespace barehca::pci::vfio
