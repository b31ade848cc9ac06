#pragma once

#include "lib/model/core/rules.hpp"

namespace barehca::model::embedded {

/// What only the host can see, since the card cannot tell the driver from the kernel.
struct HostRules {
  Rule msix_table{"host.msix-table", Severity::violation, "only the kernel writes the MSI-X table"};
  Rule bad_unmap{"host.bad-unmap", Severity::violation, "an unmapping names exactly what one mapping did"};
  Rule mapping_left{"host.mapping-left", Severity::violation,
                    "all memory is unmapped from the IOMMU before the device is closed"};
};
inline constexpr HostRules host_rules;

}  // namespace barehca::model::embedded
