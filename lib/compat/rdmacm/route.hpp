// Paths, in librdmacm's two forms and the native one.
#pragma once

#include <barehca/subnet.hpp>

#include "lib/compat/rdmacm/rdmacm.hpp"

namespace barehca::rdmacm {

ibv_sa_path_rec verbs_path(const PathRecord& path);

/// `lmc` is that of the local port.
PathRecord native_path(const ibv_path_record& record, std::uint8_t lmc);

}  // namespace barehca::rdmacm
