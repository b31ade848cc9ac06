#include "lib/fabric/port_manager.hpp"

#include <algorithm>

namespace barehca::fabric {
namespace {

constexpr Duration shortest_retry_pause = std::chrono::milliseconds{10};

}  // namespace

Instant PortManager::progress(Instant now) {
  const PortInfo port = messenger_.status().info;
  if (port.state < std::exchange(state_, port.state)) start_over();
  if (port.sm_lid != std::exchange(manager_lid_, port.sm_lid)) stood_down_ = false;
  if (has_nothing_to_do()) return Instant::max();

  if (sweep_) messenger_.resume();
  for (;;) {
    if (sweep_ && !sweep_->done()) return Instant::max();
    if (sweep_) finish_sweep(now);
    if (std::exchange(sweep_soon_, false)) resume_at_ = std::min(resume_at_, now + SwitchManager::head_start);
    if (now < resume_at_) return resume_at_;
    sweep_.emplace(sweep());
  }
}

/// An active port on someone else's subnet asks no more: with an M_Key there, each request raises an alarm.
bool PortManager::has_nothing_to_do() const {
  if (state_ != PortState::active) return state_ == PortState::down;
  const bool is_shut_out = !has_swept_ && retry_pause_ == longest_pause;
  const PortInfo port = messenger_.status().info;
  const bool is_taken_over = stood_down_ && port.sm_lid != port.lid;  // else the other may quit first
  return link_ || (!sweep_ && (is_taken_over || is_shut_out));
}

void PortManager::note_trap() {
  if (!switch_) return;
  switch_->note_change();
  sweep_soon_ = true;
}

void PortManager::check_incumbent() {
  if (switch_ && has_swept_ && !sweep_ && !stood_down_ && !is_in_charge()) sweep_soon_ = true;
}

bool PortManager::is_in_charge() const {
  const PortInfo port = messenger_.status().info;
  return port.state >= PortState::armed && port.sm_lid == port.lid && !stood_down_ &&
         (port.capability_mask & mad::capability_is_sm) == 0;
}

Job<Outcome> PortManager::sweep() {
  if (!switch_) {
    const Mad response = co_await messenger_.ask(
        messenger_.request(Path::neighbour(), mad::Method::get, mad::Attribute::node_info));
    const auto node = data_of<mad::NodeInfo>(response);
    if (node.get(mad::node_info.type) != mad::NodeType::fabric_switch) {
      if (!link_) link_.emplace(messenger_);
      if (state_ == PortState::active) co_return Outcome{longest_pause};
      co_return co_await link_->sweep(node);
    }
    link_.reset();
    switch_.emplace(messenger_, node);
  }
  co_return co_await switch_->sweep();
}

void PortManager::finish_sweep(Instant now) {
  Job<Outcome> finished = std::move(*sweep_);
  sweep_.reset();
  messenger_.abandon();
  retry_pause_ = std::clamp(2 * retry_pause_, shortest_retry_pause, longest_pause);
  resume_at_ = now + retry_pause_;  // which stands if it threw anything
  try {
    const Outcome outcome = finished.result();
    has_swept_ = true;
    retry_pause_ = {};
    // An idle process wakes on this beat anyway.
    resume_at_ = outcome.pause == longest_pause ? agent::next_beat(now, longest_pause) : now + outcome.pause;
    if (!std::exchange(stood_down_, outcome.stood_down != nullptr) && stood_down_) {
      log_(LogLevel::info, "port {} is left to another subnet manager: {}", messenger_.port(),
           outcome.stood_down);
    }
  } catch (const SweepFailed&) {
    log_(LogLevel::trace, "port {}: a subnet management request failed, and will be repeated",
         messenger_.port());
  }
}

void PortManager::start_over() {
  messenger_.abandon();
  sweep_.reset();
  link_.reset();
  switch_.reset();
  resume_at_ = {};
  retry_pause_ = {};
  has_swept_ = stood_down_ = false;
}

}  // namespace barehca::fabric
