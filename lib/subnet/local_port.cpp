#include "lib/subnet/local_port.hpp"

#include <algorithm>

#include "lib/agent/local_queries.hpp"
#include "lib/fabric/sa_format.hpp"
#include "lib/verbs/checks.hpp"
#include "lib/verbs/device_object.hpp"

namespace barehca::subnet {

agent::MadService& LocalPort::agent() const { return device_.loop.agent(); }

Gid LocalPort::gid() const {
  const agent::PortStatus status = agent().status(number_);
  return agent::make_gid(status.gid_prefix, status.info.guid);
}

void LocalPort::check_pkey_index(u16 index) const {
  verbs::check_index("pkey_index", index, device_.info.limits.pkeys);
  if (is_active() && fabric::sa::same_partition(pkey(index), 0)) {
    throw error(std::errc::invalid_argument,
                "entry {} of the P_Key table is empty; choose a partition that the port is in", index);
  }
}

Instant LocalPort::deadline_after(Timeout timeout) const {
  constexpr Timeout for_ever = std::chrono::years{100};  // and yet no overflow
  return device_.loop.now() + std::clamp(timeout, Timeout::zero(), for_ever);
}

Error LocalPort::silence(std::string_view task) const {
  const PortInfo port = info();
  if (port.state != PortState::active) {
    return error(std::errc::timed_out, "cannot {} in state {}; call wait_active() first", task,
                 describe(port.state));
  }
  return error(std::errc::timed_out,
               "cannot {}, as the subnet manager at LID {} does not answer; check that it is running", task,
               value_of(port.sm_lid));
}

Error LocalPort::named_error(std::errc code, std::string_view message) const {
  return {code, fmt::format("{}: port {}: {}", device_.info.name, number_, message)};
}

}  // namespace barehca::subnet
