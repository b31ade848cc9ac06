// One run of the self-test's steps on one device.
#pragma once

#include "apps/barehca/devices.hpp"
#include "apps/barehca/info.hpp"
#include "apps/barehca/quantity.hpp"
#include "apps/barehca/selftest/rig.hpp"
#include "apps/barehca/selftest/trace.hpp"
#include "apps/barehca/setup/checks.hpp"

namespace barehca::cli::selftest {

enum class Result {
  not_run,
  running,  ///< In a report, this is where the process or the machine died.
  passed,
  failed,
  skipped,  ///< It does not apply to this device.
};
inline constexpr Names<Result, 5> result_names{{"not_run", "running", "passed", "failed", "skipped"}};

struct Step {
  std::string name;
  std::string detail;  ///< What it shows, or why it failed.
  Result result = Result::not_run;
};

struct Plan {
  DeviceChoice device;
  std::optional<setup::Card> card;  ///< None for a model.
  std::optional<u8> port;           ///< None takes the first that becomes active.
  Seconds timeout{30};
};

/// All that was seen so far.
struct Evidence {
  [[nodiscard]] const Step* first_failure() const;

  std::vector<Step> steps;
  std::vector<setup::Finding> host;
  std::vector<Answer> bring_up;
  std::optional<CardReport> card;
  std::vector<Sample> samples;
  Transcript transcript;
};

/// `on_change` is called as each step starts and ends. A step that fails throws nothing; Stopped does.
Evidence run_trial(const Plan& plan, const std::function<void(const Evidence&, const Step&)>& on_change);

}  // namespace barehca::cli::selftest
