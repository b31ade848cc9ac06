#include "apps/barehca/fabric/prober.hpp"

#include <algorithm>

#include "apps/barehca/waiting.hpp"
#include "lib/base/fail.hpp"

namespace barehca::cli::fabric {
namespace {

using namespace std::chrono_literals;
using mad::header;

constexpr barehca_private::Waiting waiting{.timeout = 500ms, .retries = 3};

/// The library reports every request's end long before this.
constexpr Timeout longest_silence = 60s;

/// Subnet management packets have no flow control, and a switch has few buffers for them.
constexpr std::size_t most_at_once = 8;

barehca_private::Message next_message(barehca_private::Channel& channel) {
  throw_if_stopped();
  channel.wait(longest_silence);
  auto message = channel.receive(mad::Header::size);
  if (!message) fail(std::errc::timed_out, "the card has stopped handling management packets");
  return std::move(*message);
}

}  // namespace

Prober::Prober(const Device& device, u64 m_key) : m_key_{m_key} {
  for (u8 port = 1; port <= device.info().ports; ++port) outlets_.try_emplace(port, device, port);
}

// Each request ends in exactly one message. No id is used twice, so a late answer is never taken for
// another's.
Answers Prober::ask(const std::vector<Query>& queries) {
  Answers answers(queries.size());
  const u32 first_id = std::exchange(next_id_, next_id_ + static_cast<u32>(queries.size()));
  u32 sent = 0;
  for (std::size_t ended = 0; ended < queries.size(); ++ended) {
    for (; sent < std::min(queries.size(), ended + most_at_once); ++sent)
      send(queries[sent], first_id + sent);
    const auto message = next_message(outlet_for(queries[ended]).channel);
    if (message.timed_out) continue;
    const auto response = mad::Mad::from(message.bytes.data());
    const auto number = static_cast<u32>(response.get(header.transaction)) - first_id;
    if (response.get(header.status) == 0 && response.get(header.attribute) == queries.at(number).attribute) {
      answers[number] = response;
    }
  }
  return answers;
}

Prober::Outlet& Prober::outlet_for(const Query& query) {
  return outlets_.at(query.route.empty() ? 1 : query.route.front());
}

void Prober::send(const Query& query, u32 id) {
  mad::Mad request =
      mad::make_request(mad::Class::directed_route, mad::Method::get, query.attribute, query.modifier);
  request.set(header.transaction, id).set(header.m_key, m_key_);
  request.set(header.route_source, mad::permissive_lid).set(header.route_destination, mad::permissive_lid);
  request.set(header.hop_count, static_cast<u8>(query.route.size()));
  std::ranges::copy(query.route, &request.bytes[mad::initial_path_offset + 1]);
  Outlet& outlet = outlet_for(query);
  outlet.channel.send({.agent = outlet.agent,
                       .peer = {.address = {.lid = mad::permissive_lid}},
                       .bytes = {request.bytes.begin(), request.bytes.end()}},
                      waiting);
}

}  // namespace barehca::cli::fabric
