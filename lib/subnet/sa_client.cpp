#include "lib/subnet/sa_client.hpp"

#include <algorithm>

#include "lib/verbs/device_object.hpp"

namespace barehca::subnet {
namespace {

/// So that a thousand connections that start together do not flood the manager.
constexpr std::ptrdiff_t most_in_flight = 16;

Duration timeout_after(u32 failures) {
  constexpr Duration first = std::chrono::milliseconds{64};
  constexpr u32 most_doublings = 4;
  return first * (1 << std::min(failures, most_doublings));
}

}  // namespace

struct SaClient::Query {
  Request request;
  Answer answer;
  u64 flight = 0;  ///< Names the attempt that is out, if one is.
  u32 failures = 0;
  Instant not_before{};
  bool answered = false;
};

SaClient::Ticket SaClient::ask(Request request, Answer answer) {
  auto query = std::make_shared<Query>(Query{std::move(request), std::move(answer)});
  queries_.push_back(query);
  return query;
}

void SaClient::restart() {
  for (const auto& entry : queries_) {
    if (const Ticket query = entry.lock()) {
      query->flight = query->failures = 0;
      query->not_before = {};
    }
  }
}

Instant SaClient::progress(Instant now) {
  queries_.remove_if([](const auto& entry) { return entry.expired() || entry.lock()->answered; });
  if (queries_.empty() || !port_.is_active() || !sa::is_unicast(port_.info().sm_lid)) return Instant::max();

  auto flying = std::ranges::count_if(queries_, [](const auto& entry) { return entry.lock()->flight != 0; });
  Instant due = Instant::max();
  auto next = queries_.begin();
  for (auto left = queries_.size(); left > 0 && flying < most_in_flight; --left) {
    const auto entry = next++;
    const Ticket query = entry->lock();
    if (query->flight != 0) continue;
    if (now < query->not_before) {
      due = std::min(due, query->not_before);
    } else {
      send(query);
      ++flying;
      queries_.splice(queries_.end(), queries_, entry);
    }
  }
  return due;
}

void SaClient::send(const Ticket& query) {
  const u64 flight = ++last_flight_;
  port_.agent().request(query->request(), route(), {.timeout = timeout_after(query->failures), .attempts = 2},
                        [this, flight, entry = std::weak_ptr{query}](const Mad* response) {
                          const Ticket asked = entry.lock();
                          if (asked && asked->flight == flight) take(*asked, response);
                        });
  query->flight = flight;
}

/// Besides "busy", the common part of a status is how a node says that no manager runs on it any more.
void SaClient::take(Query& query, const Mad* response) {
  constexpr u16 common_status = 0x00ff;
  query.flight = 0;
  verbs::ProgressLoop& loop = port_.device().loop;
  if (response == nullptr || (response->get(mad::header.status) & common_status) != 0) {
    if (fabric::SubnetManager* manager = loop.subnet_manager()) manager->check_incumbent(port_.number());
  } else if (response->get(mad::header.class_version) == sa::class_version && query.answer(*response)) {
    query.answered = true;
    return;
  } else {
    port_.agent().count_dropped();
  }
  if (response != nullptr) query.not_before = loop.now() + timeout_after(query.failures);
  ++query.failures;
}

/// The manager is reached in the default partition, wherever the table has that.
agent::Route SaClient::route() const {
  const PortInfo info = port_.info();
  agent::Route way{
      .port = port_.number(), .lid = info.sm_lid, .qpn = Qpn{1}, .service_level = info.sm_service_level};
  for (u32 index = 0; index < port_.device().info.limits.pkeys; ++index) {
    if (!sa::same_partition(port_.pkey(index), mad::default_pkey)) continue;
    way.pkey_index = static_cast<u16>(index);
    break;
  }
  return way;
}

}  // namespace barehca::subnet
