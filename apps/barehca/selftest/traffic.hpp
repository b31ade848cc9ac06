// The self-test's steps with traffic. Each has queues of its own, so one that fails does not spoil the next.
#pragma once

#include <span>

#include "apps/barehca/selftest/rig.hpp"

namespace barehca::cli::selftest {

struct TrafficStep {
  const char* name;
  const char* shows;
  Capability needs;
  void (*run)(const Site&);  ///< Throws what went wrong.
};

std::span<const TrafficStep> traffic_steps();

}  // namespace barehca::cli::selftest
