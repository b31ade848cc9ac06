#include "apps/barehca/bench/side.hpp"

#include "lib/base/fail.hpp"

namespace barehca::cli::bench {
namespace {

constexpr u32 max_send_depth = 128;

/// A QP's share of the longest round.
u32 round_share(const Workload& workload) {
  return std::bit_ceil(static_cast<u32>(divide_up(max_round_messages, workload.qps)));
}

QueuePair create_qp(ProtectionDomain& pd, Transport transport, const QpOptions& options) {
  if (transport == Transport::rc) return pd.create_rc(options);
  return transport == Transport::uc ? pd.create_uc(options) : pd.create_ud(options);
}

}  // namespace

void check_workload(const Workload& workload) {
  const bool carried = workload.transport == Transport::rc || workload.operation == Verb::send ||
                       (workload.transport == Transport::uc && workload.operation == Verb::write);
  if (!carried) {
    fail(std::errc::invalid_argument, "InfiniBand has no {} on {}; use --transport rc",
         operation_names.of(workload.operation), transport_names.of(workload.transport));
  }
}

Side::Side(const Station& station, const Workload& workload, Access allow)
    : pd{station.device.create_pd()},
      region{pd.register_memory(station.buffer.data(), station.buffer.size(), Access::local_write | allow)},
      send_depth{std::min(max_send_depth, round_share(workload))},
      transport_{workload.transport},
      port_{station.port} {
  const QpSizes sizes{.send_depth = send_depth,
                      .receive_depth = workload.consumes_receives() ? round_share(workload) : 1};
  cq = station.device.create_cq({.depth = workload.qps * (sizes.send_depth + sizes.receive_depth)});
  while (qps.size() < workload.qps) {
    throw_if_stopped();
    qps.push_back(create_qp(pd, transport_, {.cq = cq, .allow = allow, .port = port_, .sizes = sizes}));
  }
}

std::vector<Endpoint> Side::endpoints() const {
  std::vector<Endpoint> all;
  all.reserve(qps.size());
  for (const QueuePair& qp : qps) all.push_back(qp.endpoint());
  return all;
}

void Side::connect(const std::vector<Endpoint>& peers) {
  if (peers.size() != qps.size()) {
    fail(std::errc::protocol_error, "the peer has {} queue pairs, not {}", peers.size(), qps.size());
  }
  for (std::size_t index = 0; index < peers.size(); ++index) {
    const Endpoint& peer = peers[index];
    if (transport_ == Transport::ud) {
      addresses.push_back(pd.create_address({.lid = peer.lid}, port_));
      destinations.push_back(addresses.back().to(peer.qpn, peer.qkey));
    } else {
      qps[index].connect(peer);
    }
  }
}

std::span<const Completion> Side::poll() {
  const auto found = std::span{completions_}.first(cq.poll(completions_));
  for (const Completion& completion : found) {
    if (!completion.ok()) check(completion);
  }
  return found;
}

}  // namespace barehca::cli::bench
