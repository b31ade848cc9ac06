// Where the cards sit in QEMU's q35 machine. The proxy protocol does not say, so the server chooses.
#pragma once

#include <string>
#include <vector>

#include "apps/lab/iommu.hpp"

namespace barehca::lab {

/// There are four INTx lines, and setting one through qtest overrides any other user of it.
constexpr u32 max_cards = 4;

struct Placement {
  u32 index;  // of the card, from 0
  bool behind_root_port;

  [[nodiscard]] RequesterId requester() const;
  [[nodiscard]] u32 intx_line() const;

  /// As the guest has it: "0000:00:04.0".
  [[nodiscard]] std::string address() const;

  /// The QEMU arguments that put a proxy device here, served through `socket`.
  [[nodiscard]] std::vector<std::string> qemu_arguments(int socket) const;
};

}  // namespace barehca::lab
