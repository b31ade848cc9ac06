#include "apps/barehca/selftest/trial.hpp"

#include <algorithm>

#include "apps/barehca/selftest/traffic.hpp"
#include "lib/base/fail.hpp"
#include "lib/base/immovable.hpp"

namespace barehca::cli::selftest {
namespace {

using OnChange = std::function<void(const Evidence&, const Step&)>;

std::vector<Step> all_steps() {
  std::vector<Step> steps{
      {"host", "the host is set up for the card"},
      {"reset", "the card comes out of reset and answers a command"},
      {"firmware", "the firmware starts and reports its limits"},
      {"bring_up", "the card takes its tables, event queue and management queues"},
      {"port", "a port becomes active"},
  };
  for (const TrafficStep& step : traffic_steps()) steps.push_back({step.name, step.shows});
  steps.push_back({"shutdown", "the card gives everything back, and has reported no error"});
  return steps;
}

class Trial : Immovable {
 public:
  Trial(const Plan& plan, const OnChange& on_change) : plan_{plan}, on_change_{on_change} {}

  Evidence run() {
    if (check_host() && open()) {
      if (attempt("port", [this] { find_port(); })) try_traffic();
      attempt("shutdown", [this] { shut_down(); });
    }
    return evidence_;
  }

 private:
  void mark(std::string_view name, Result result, const std::string& why = "") {
    Step& step = *std::ranges::find(evidence_.steps, name, &Step::name);
    step.result = result;
    if (!why.empty()) step.detail = why;
    evidence_.transcript = recorder_.transcript();
    on_change_(evidence_, step);
  }

  bool attempt(std::string_view name, const std::function<void()>& work) {
    mark(name, Result::running);
    try {
      throw_if_stopped();
      work();
    } catch (const Stopped&) {
      mark(name, Result::failed, "interrupted");
      throw;
    } catch (const std::exception& error) {
      mark(name, Result::failed, error.what());
      return false;
    }
    mark(name, Result::passed);
    return true;
  }

  bool check_host() {
    if (!plan_.card) {
      mark("host", Result::skipped, "a model needs nothing of the host");
      return true;
    }
    return attempt("host", [this] {
      evidence_.host = setup::examine(pci::Host{}, *plan_.card, setup::User::of_this_process());
      const auto problem =
          std::ranges::find(evidence_.host, setup::Verdict::problem, &setup::Finding::verdict);
      if (problem == evidence_.host.end()) return;
      fail(std::errc::operation_not_permitted, "{}; `barehca doctor` has the fix", problem->detail);
    });
  }

  /// The library opens a card in one call, so the trace has to tell how far that got.
  bool open() {
    std::string failure;
    const auto require = [&failure](bool reached) {
      if (!reached) throw std::runtime_error{failure};
    };
    const auto tells_limits = [](const Answer& answer) {
      return answer.command.starts_with("QUERY_DEV_") && answer.outcome == "ok";
    };
    const auto reset = [&] {
      failure = try_to_open();
      require(!evidence_.bring_up.empty());
    };
    return attempt("reset", reset) &&
           attempt("firmware", [&] { require(std::ranges::any_of(evidence_.bring_up, tells_limits)); }) &&
           attempt("bring_up", [&] { require(static_cast<bool>(device_)); });
  }

  /// Returns why it failed, if it did.
  std::string try_to_open() {
    std::string failure;
    try {
      device_ = open_device(plan_.device,
                            [this](LogLevel level, std::string_view line) { recorder_.note(level, line); });
    } catch (const std::exception& error) {
      failure = error.what();
    }
    for (const std::string& line : recorder_.transcript().trace) {
      if (auto answer = Answer::parse(line)) evidence_.bring_up.push_back(std::move(*answer));
    }
    return failure;
  }

  void find_port() {
    evidence_.card = report_on(device_);
    std::vector<Port> ports;
    if (plan_.port) ports.push_back(device_.port(*plan_.port));
    for (u8 number = 1; !plan_.port && number <= device_.info().ports; ++number)
      ports.push_back(device_.port(number));
    port_ = wait_for_any(ports, plan_.timeout);
    evidence_.card = report_on(device_);
  }

  void try_traffic() {
    const Site site{device_, port_, plan_.timeout, evidence_.samples};
    for (const TrafficStep& step : traffic_steps()) {
      if (has(device_.info().capabilities, step.needs)) {
        attempt(step.name, [&] { step.run(site); });
      } else {
        mark(step.name, Result::skipped, "the card does not offer this");
      }
    }
  }

  /// Closing throws nothing: the library logs what went wrong, a model's broken rules included.
  void shut_down() {
    device_ = {};
    const std::string error = recorder_.transcript().first_error;
    if (!error.empty()) fail(std::errc::io_error, "{}", error);
  }

  const Plan& plan_;
  const OnChange& on_change_;
  Evidence evidence_{.steps = all_steps()};
  Recorder recorder_;
  Device device_;  // logs to recorder_ as it closes
  u8 port_ = 0;
};

}  // namespace

const Step* Evidence::first_failure() const {
  const auto found = std::ranges::find(steps, Result::failed, &Step::result);
  return found == steps.end() ? nullptr : &*found;
}

Evidence run_trial(const Plan& plan, const OnChange& on_change) { return Trial{plan, on_change}.run(); }

}  // namespace barehca::cli::selftest
