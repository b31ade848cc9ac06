// The life of sessions in the engine's tables.
#include "lib/cm/engine.hpp"

#include <algorithm>

namespace barehca::cm {
namespace {

using State = Session::State;

/// Neighbouring ids get PSNs that lie far apart, so that one connection's packets do not fit the next.
u32 psn_for(u32 wire_id) {
  constexpr u32 golden_ratio = 0x9e3779b9;
  constexpr u32 surplus_bits = 8;
  return wire_id * golden_ratio >> surplus_bits;
}

}  // namespace

Engine::Engine(agent::MadService& mads, const DeviceInfo& device, std::function<Instant()> now, u64 seed)
    : post_{mads, device, std::move(now)}, salt_{seed} {}

Instant Engine::progress() {
  const Instant now = post_.now();
  while (!timers_.empty() && timers_.begin()->first <= now) {
    act(entries_.at(timers_.begin()->second), &Session::expire);
  }
  return std::min(past_.expire(now), timers_.empty() ? Instant::max() : timers_.begin()->first);
}

Listening& Engine::listen(Inbox& inbox, const ListenOptions& options) {
  return listeners_.add(next_id(), inbox, options);
}

void Engine::stop_listening(Listening& listening) {
  for (auto next = entries_.begin(); listening.waiting != 0;) {
    Entry& entry = next++->second;
    if (entry.unclaimed_at == &listening) act(entry, &Session::release);
  }
  listeners_.remove(listening);
}

ConnectionId Engine::connect(Inbox& inbox, ConnectionInfo info, const QpDescription& qp,
                             const ConnectionOptions& options) {
  return add(inbox, [&](Entry& entry) { entry.session.begin_connecting(std::move(info), qp, options); })
      .session.id();
}

void Engine::claim(ConnectionId request) {
  Entry& entry = entries_.at(wire_id_of(request));
  --std::exchange(entry.unclaimed_at, nullptr)->waiting;
}

void Engine::with(ConnectionId id, const std::function<void(Session&)>& action) {
  Entry* entry = find(wire_id_of(id));
  if (entry != nullptr && entry->session.id() == id) act(*entry, action);
}

void Engine::release(ConnectionId id) { with(id, &Session::release); }

void Engine::end_each(Cause cause, const std::function<bool(const ConnectionInfo&)>& affected) {
  for (auto next = entries_.begin(); next != entries_.end();) {
    Entry& entry = next++->second;
    if (affected(entry.session.info())) act(entry, [&](Session& session) { session.end(cause); });
  }
}

void Engine::note_card_failed() {
  post_.card_failed = true;
  end_each(Cause::failed, [](const ConnectionInfo&) { return true; });
}

bool Engine::is_disconnecting() const {
  return std::ranges::any_of(entries_, [&](const auto& entry) {
    const Session& session = entry.second.session;
    return session.state() == State::disconnecting && session.info().cause == Cause::local;
  });
}

ConnectionCounters Engine::counters() const {
  ConnectionCounters counters = post_.counters;
  counters.open = entries_.size();
  counters.remembered = past_.size();
  return counters;
}

/// On the wire 0 stands for "not known yet", and after 2^32 ids an old one may still be in use.
ConnectionId Engine::next_id() {
  for (;;) {
    const ConnectionId id{++last_id_};
    if (wire_id_of(id) != 0 && !entries_.contains(wire_id_of(id))) return id;
  }
}

Engine::Entry& Engine::add(Inbox& inbox, const std::function<void(Entry&)>& begin) {
  const ConnectionId id = next_id();
  const u32 wire_id = wire_id_of(id);
  Timers timer{{Instant::max(), wire_id}};
  Entry& entry = entries_.try_emplace(wire_id, post_, inbox, Session::Identity{id, wire_id, psn_for(wire_id)})
                     .first->second;
  entry.timer = timers_.insert(timer.extract(timer.begin()));
  try {
    begin(entry);
    settle(entry);
  } catch (...) {
    inbox.drop(id);
    erase(entry);
    throw;
  }
  return entry;
}

Engine::Entry* Engine::find(u32 wire_id) {
  const auto found = entries_.find(wire_id);
  return found != entries_.end() ? &found->second : nullptr;
}

/// `entry` may be gone afterwards.
void Engine::act(Entry& entry, const std::function<void(Session&)>& action) {
  try {
    action(entry.session);
  } catch (...) {
    settle(entry);
    throw;
  }
  settle(entry);
}

/// Brings the tables up to date with the session.
void Engine::settle(Entry& entry) {
  Session& session = entry.session;
  // A request that ends before the program has heard of it leaves no trace.
  if (entry.unclaimed_at != nullptr && session.has_ended()) session.release();
  if (session.is_released() && session.state() > State::disconnecting) {
    const std::optional<RequestKey> request = entry.request;
    const Mad answer = session.last_word();
    const Instant until = post_.now() + session.duplicate_window();
    erase(entry);
    if (request) past_.remember(*request, answer, until);
    return;
  }
  if (entry.timer->first != session.due()) {
    auto timer = timers_.extract(entry.timer);
    timer.key() = session.due();
    entry.timer = timers_.insert(std::move(timer));
  }
  if (session.holds_peer_qp() == entry.peer_qp.has_value()) return;
  if (entry.peer_qp) {
    by_peer_qp_.erase(*entry.peer_qp);
    entry.peer_qp.reset();
  } else {
    const PeerQp qp{session.peer_node(), session.info().peer_qpn};
    by_peer_qp_.emplace(qp, entry.timer->second);
    entry.peer_qp = qp;
  }
}

void Engine::erase(Entry& entry) noexcept {
  const u32 wire_id = entry.timer->second;
  if (entry.unclaimed_at != nullptr) --entry.unclaimed_at->waiting;
  if (entry.request) by_request_.erase(*entry.request);
  if (entry.peer_qp) by_peer_qp_.erase(*entry.peer_qp);
  timers_.erase(entry.timer);
  entries_.erase(wire_id);
}

}  // namespace barehca::cm
