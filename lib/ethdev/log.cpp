#include "lib/ethdev/log.hpp"

#include <rte_common.h>
#include <rte_log.h>

RTE_LOG_REGISTER(barehca_log_type, pmd.net.barehca, NOTICE)

namespace barehca::ethdev {

void log(LogLevel level, std::string_view port, std::string_view line) noexcept {
  constexpr std::array levels{RTE_LOG_ERR, RTE_LOG_WARNING, RTE_LOG_INFO, RTE_LOG_DEBUG};
  rte_log(levels[value_of(level)], static_cast<std::uint32_t>(barehca_log_type), "%.*s: %.*s\n",
          static_cast<int>(port.size()), port.data(), static_cast<int>(line.size()), line.data());
}

}  // namespace barehca::ethdev
