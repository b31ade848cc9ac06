#include "lib/model/embedded/rig.hpp"

#include <algorithm>

#include "lib/base/fail.hpp"
#include "lib/wire/capture_file.hpp"

namespace barehca::model::embedded {
namespace {

constexpr u32 port_on_switch = 1;

bool is_open(const std::unique_ptr<Socket>& socket) { return socket && socket->driver_log; }

}  // namespace

Rig::Rig(const Options& options)
    : seat_{take_switch_seat(options)},
      runner_{options.seed, options.stepped, seat_ ? &seat_->membership.station().bell : nullptr} {
  const Runner::Turn turn{runner_};
  runner_.world().rules().listen([this](const Report& report) { on_report(report); });
}

Rig::~Rig() {
  leave_switch();
  const Runner::Turn turn{runner_};
  runner_.world().rules().listen({});
  cables_.clear();
  sockets_ = {};
}

bool Rig::in_use() const { return std::ranges::any_of(sockets_, is_open); }

Rig::End Rig::prepare_end(const Options& options) {
  const End end = choose_end(options);
  if (seat_) {
    plug_into_switch(options);
    return end;
  }
  if (options.stepped != runner_.stepped()) {
    fail(std::errc::invalid_argument,
         "only one end of cable \"{}\" is stepped; give that option to both or neither",
         printable(options.cable));
  }
  if (!options.capture.empty()) capture_to(options.capture);
  if (!sockets_[end] || !sockets_[end]->holds(options)) {
    auto socket = std::make_unique<Socket>(runner_.world(), options, fmt::format("card {}", end + 1));
    cables_.clear();
    sockets_[end] = std::move(socket);
  }
  if (cables_.empty()) lay_cables();
  return end;
}

void Rig::plug_into_switch(const Options& options) {
  World& world = runner_.world();
  sockets_[0] = std::make_unique<Socket>(world, options, "card", seat_->membership.welcome().node_guid);
  runner_.set_uplink(&uplink_.emplace(world, seat_->membership, sockets_[0]->card().port(port_on_switch)));
}

void Rig::leave_switch() noexcept {
  if (!seat_) return;
  runner_.stop();
  const Runner::Turn turn{runner_};
  runner_.set_uplink(nullptr);
  uplink_.reset();
  seat_.reset();
}

Cable* Rig::cable(u32 port) { return port - 1 < cables_.size() ? cables_[port - 1].get() : nullptr; }

void Rig::set_plugged(u32 port, bool plugged) {
  if (uplink_ && port == port_on_switch) uplink_->set_plugged(plugged);
  Cable* laid = cable(port);
  if (plugged) {
    pulled_.erase(port);
    if (laid != nullptr) laid->plug();
  } else {
    pulled_.insert(port);
    if (laid != nullptr) laid->unplug();
  }
}

Rig::End Rig::choose_end(const Options& options) const {
  std::optional<End> free;
  for (End end = 0; end < sockets_.size(); ++end) {
    if (is_open(sockets_[end])) continue;
    if (!sockets_[end] || sockets_[end]->holds(options)) return end;
    if (!free) free = end;
  }
  if (!free) {
    fail(std::errc::device_or_resource_busy,
         "both ends of cable \"{}\" are in use; close one, or name another cable", printable(options.cable));
  }
  return *free;
}

void Rig::capture_to(const std::string& path) {
  if (path == capture_path_) return;
  if (capture_ && in_use()) {
    fail(std::errc::invalid_argument, "this cable is already captured to {}; give capture= to one end only",
         printable(capture_path_));
  }
  capture_ = std::make_shared<wire::CaptureFile>(path);
  capture_path_ = path;
  for (const auto& laid : cables_) laid->capture(capture_);
}

void Rig::lay_cables() {
  if (!sockets_[0] || !sockets_[1]) return;
  Card& first = sockets_[0]->card();
  Card& second = sockets_[1]->card();
  for (u32 port = 1; port <= std::min(first.port_count(), second.port_count()); ++port) {
    Cable& laid =
        *cables_.emplace_back(std::make_unique<Cable>(runner_.world(), first.port(port), second.port(port)));
    laid.capture(capture_);
    if (pulled_.contains(port)) laid.unplug();
  }
}

void Rig::collect_doorbells() {
  for (const auto& socket : sockets_) {
    if (socket) socket->collect_doorbells();
  }
}

void Rig::on_report(const Report& report) {
  // One mistake on the data path can repeat millions of times.
  const bool violation = report.rule.severity == Severity::violation;
  if ((violation ? broken_rules_.size() : runner_.world().rules().warnings()) >= RuleLog::capacity) return;
  const std::string text = report.text();
  if (violation) broken_rules_.push_back(text);
  if (violation && seat_) seat_->membership.report(text);
  for (const auto& socket : sockets_) {
    if (is_open(socket) && socket->card().name() == report.card) {
      (*socket->driver_log)(violation ? LogLevel::error : LogLevel::warning, "{}", text);
    }
  }
}

}  // namespace barehca::model::embedded
