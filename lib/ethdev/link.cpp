#include "lib/ethdev/link.hpp"

#include <barehca/error.hpp>
#include <thread>
#include <utility>

#include "lib/base/fail.hpp"
#include "lib/ethdev/log.hpp"
#include "lib/ipoib/groups.hpp"

namespace barehca::ethdev {
namespace {

using namespace std::chrono_literals;

/// A burst function makes no system call, so it cannot wake the thread. This is how long it may wait for it.
constexpr auto idle_pause = 5ms;

/// For changes that leave the port in the broadcast group, such as a new subnet manager's.
constexpr auto check_interval = 1s;

constexpr auto wait_for_cable = 1s;
constexpr auto wait_for_manager = 3s;

QueuePair* queue_pair_of(ReceiveQueue* receiver) {
  return receiver != nullptr ? &receiver->queue_pair() : nullptr;
}

}  // namespace

Link::Link(Parts parts)
    : parts_{std::move(parts)},
      broadcast_gid_{ipoib::broadcast_group(parts_.port.pkey())},
      membership_{parts_.port.join(broadcast_gid_, {.create = false})},
      neighbours_{parts_.port, parts_.addresses, parts_.routes},
      groups_{parts_.port, queue_pair_of(parts_.receiver), parts_.addresses, parts_.routes} {
  if (parts_.receiver != nullptr) parts_.receiver->queue_pair().attach(broadcast_gid_);
  attempt([this] { wait_for_join(); });
  attempt([this] { follow_link(); });
  thread_.emplace("barehca-link", [this] { step(); });
}

Link::~Link() {
  thread_.reset();
  parts_.routes.link_is_up = false;
  attempt([this] {
    if (parts_.receiver != nullptr) parts_.receiver->queue_pair().detach(broadcast_gid_);
  });
}

/// Many programs send as soon as the port has started.
void Link::wait_for_join() try {
  const Port& port = parts_.port;
  port.wait_active(port.info().state == PortState::down ? wait_for_cable : wait_for_manager);
  membership_.wait(wait_for_manager);
} catch (const Error& error) {
  fail(static_cast<std::errc>(error.code().value()), "the link is not up yet: {}", error.what());
}

/// What fails is tried again at a later step, and says so only once.
void Link::attempt(const std::function<void()>& work) noexcept {
  try {
    work();
  } catch (const std::exception& error) {
    const std::size_t complaint = std::hash<std::string_view>{}(error.what());
    if (std::exchange(last_complaint_, complaint) != complaint)
      log(LogLevel::warning, parts_.name, error.what());
  }
}

void Link::step() {
  bool busy = false;
  attempt([this] { follow_link(); });
  attempt([&] {
    if (!broadcast_) return;
    if (const auto group = parts_.routes.take_missed_group()) groups_.send_to(*group);
    groups_.follow_joins();
  });
  attempt([&] { busy = broadcast_ && (meet_neighbour() || neighbours_.renew_one(broadcast_->qkey)); });
  if (!busy) std::this_thread::sleep_for(idle_pause);
}

void Link::follow_link() {
  std::optional<Group> joined;
  try {
    joined = membership_.poll();
  } catch (const Error&) {
    go_down();
    throw;
  }
  if (!joined) return go_down();
  if (parts_.receiver != nullptr) parts_.receiver->tend(joined->qkey);
  if (joined == broadcast_ && Clock::now() < next_check_) return;
  next_check_ = Clock::now() + check_interval;
  come_up(*joined);
}

/// Also while it is up, to find what has changed.
void Link::come_up(const Group& broadcast) {
  const PortInfo port = parts_.port.info();
  if (broadcast != broadcast_ || port.lid != seen_.lid || port.sm_lid != seen_.sm_lid)
    neighbours_.doubt_all();
  Routes& routes = parts_.routes;
  routes.set_own_address(
      {parts_.receiver != nullptr ? parts_.receiver->queue_pair().number() : Qpn{}, parts_.port.gid()});
  groups_.follow_changes();
  if (broadcast != broadcast_) {
    routes.link_mtu = std::min(broadcast.mtu, port.max_mtu) - ipoib::header_size;
    routes.set_broadcast(parts_.addresses.handle_for(broadcast.address()).to(multicast_qpn, broadcast.qkey));
  }
  seen_ = port;
  routes.link_is_up = true;
  if (!std::exchange(broadcast_, broadcast)) parts_.on_change(port.rate_mbps);
}

void Link::go_down() noexcept {
  if (!std::exchange(broadcast_, std::nullopt)) return;
  parts_.routes.link_is_up = false;
  parts_.on_change(0);
}

/// False if no frame was waiting. The frame goes on whether or not its sender can be reached.
bool Link::meet_neighbour() {
  if (parts_.receiver == nullptr) return false;
  HeldFrames& held = parts_.receiver->held_frames();
  const auto sender = held.next_sender();
  if (!sender) return false;
  try {
    neighbours_.learn(*sender, broadcast_->qkey);
  } catch (const std::exception& error) {
    log(LogLevel::info, parts_.name, error.what());  // any peer can cause this, so it is no warning
  }
  held.pass();
  return true;
}

}  // namespace barehca::ethdev
