// Making and ending connections, and UD's service look-ups.
#include <thread>

#include "lib/compat/rdmacm/host.hpp"
#include "lib/compat/rdmacm/qp_states.hpp"
#include "lib/compat/rdmacm/resolving.hpp"

namespace barehca::rdmacm {
namespace {

using namespace std::chrono_literals;

/// Scripts start a client soon after its server, which on a model fabric must first bring up a card.
constexpr auto listener_grace = 1s;

// What a request has room for, beside the IP addresses.
constexpr std::size_t connection_data_room = 56;
constexpr std::size_t lookup_data_room = 180;

std::string_view data_of(const void* data, std::uint8_t length) {
  return data != nullptr ? std::string_view{static_cast<const char*>(data), length} : std::string_view{};
}

/// librdmacm's word for "the most" is the native API's "left out". An explicit 0 stays 0.
std::optional<std::uint32_t> depth_of(std::uint8_t asked, std::uint8_t the_most, std::uint32_t limit) {
  if (asked == the_most) return std::nullopt;
  require(asked <= limit);
  return asked;
}

ConnectionOptions options_of(const Id& id, const rdma_conn_param* terms) {
  constexpr std::uint8_t most_retries = 7;
  ConnectionOptions options{.ack_timeout = id.ack_timeout};
  if (terms == nullptr) return options;
  options.private_data = data_of(terms->private_data, terms->private_data_len);
  if (id.is_datagram()) return options;
  const Limits& limits = id.host.limits();
  options.initiator_depth = depth_of(terms->initiator_depth, RDMA_MAX_INIT_DEPTH, limits.initiator_depth);
  options.responder_resources =
      depth_of(terms->responder_resources, RDMA_MAX_RESP_RES, limits.responder_depth);
  options.retry_count = std::min(terms->retry_count, most_retries);
  options.rnr_retry_count = std::min(terms->rnr_retry_count, most_retries);
  return options;
}

/// The id's own queue pair, or else the one that `terms` names. A look-up needs none.
QpDescription qp_of(const Id& id, const rdma_conn_param* terms) {
  QpDescription qp{
      .transport = id.transport(), .qkey = id.is_datagram() ? qkey_of(id) : 0, .port = id.port_num};
  if (id.qp != nullptr) {
    qp.number = Qpn{id.qp->qp_num};
    qp.uses_srq = id.qp->srq != nullptr;
  } else if (terms != nullptr) {
    qp.number = Qpn{terms->qp_num};
    qp.uses_srq = terms->srq != 0;
  } else {
    require(id.is_datagram() && id.stage == Stage::route_resolved);
  }
  return qp;
}

void send_request(Id& id, const QpDescription& qp, const ConnectionOptions& options) {
  Target target{.path = id.path};
  if (id.destination.is_gid()) {
    target.service_id = service_id(id.ps, id.destination.port);
  } else {
    target.address = id.destination.native();
    target.port_space = PortSpace{static_cast<std::uint16_t>(id.ps)};
    target.source = id.source.native();
  }
  id.host.set_connection(id, id.host.manager().connect(qp, target, options));
}

std::optional<Gid> await_own_listener(const Directory& directory, const Place& place, rdma_port_space space,
                                      std::chrono::steady_clock::time_point deadline) {
  constexpr auto turn = 10ms;
  for (;; std::this_thread::sleep_for(turn)) {
    const bool last = std::chrono::steady_clock::now() >= deadline;
    if (const auto gid = find_own_listener(directory, place, space); gid || last) return gid;
  }
}

/// The listener need not have been there when the address was resolved. If it still is not, the request goes
/// to our own card, which rejects it.
void find_listener_and_send(Id& id, const QpDescription& qp, const ConnectionOptions& options) {
  require(id.destination.is_gid() ||
          options.private_data.size() <= (id.is_datagram() ? lookup_data_room : connection_data_room));
  const auto send = [qp, options, data = std::string{options.private_data}](Id& asking) {
    ConnectionOptions kept = options;
    kept.private_data = data;
    send_request(asking, qp, kept);
  };
  const auto lookup = [send, &directory = id.host.directory, place = id.destination, space = id.ps,
                       deadline =
                           std::chrono::steady_clock::now() + listener_grace](Port& port) -> Host::Finish {
    const std::optional<Gid> gid = await_own_listener(directory, place, space, deadline);
    if (!gid) return send;
    return [send, path = port.find_path(*gid, least_patience)](Id& asking) {
      asking.set_path(path);
      send(asking);
    };
  };
  id.host.in_background(id, lookup, [](Id& failed, int error) {
    failed.stage = Stage::ended;
    failed.post(RDMA_CM_EVENT_UNREACHABLE, -error);
  });
}

void connect_id(Id& id, const rdma_conn_param* terms) {
  require(id.stage == Stage::route_resolved);
  const auto start = id.peer_is_a_guess ? find_listener_and_send : send_request;
  start(id, qp_of(id, terms), options_of(id, terms));
  id.stage = Stage::connecting;
}

void accept_id(Id& id, const rdma_conn_param* terms) {
  require(id.stage == Stage::requested);
  const QpDescription qp = qp_of(id, terms);
  const ConnectionOptions options = options_of(id, terms);
  if (id.qp != nullptr && !id.is_datagram()) make_qp_ready(id, options);
  id.connection.accept(qp, options);
  id.stage = Stage::accepted;
}

/// True if an event will say that it has ended, or waits to.
bool disconnect_id(Id& id) {
  require(id.stage >= Stage::connecting);
  flush_qp(id);
  if (id.is_datagram() || !id.connection) return false;
  id.connection.disconnect();
  return id.stage == Stage::connected || id.end_is_waiting;
}

}  // namespace
}  // namespace barehca::rdmacm

using namespace barehca::rdmacm;

int rdma_connect(rdma_cm_id* id, rdma_conn_param* conn_param) {
  return control_and_complete(id, [&](Id& asking) { connect_id(asking, conn_param); });
}

int rdma_accept(rdma_cm_id* id, rdma_conn_param* conn_param) {
  if (control(id, [&](Id& asked) { accept_id(asked, conn_param); }) != 0) return -1;
  return ours(id).is_datagram() ? 0 : complete(id);
}

int rdma_reject(rdma_cm_id* id, const void* private_data, uint8_t private_data_len) {
  return control(id, [&](Id& asked) {
    require(asked.stage == Stage::requested || asked.stage == Stage::replied);
    asked.connection.reject(data_of(private_data, private_data_len));
    asked.stage = Stage::ended;
  });
}

int rdma_establish(rdma_cm_id* id) {
  return control(id, [](Id& asking) {
    require(asking.qp == nullptr && asking.stage == Stage::replied);
    asking.connection.establish();
    asking.stage = Stage::connected;
  });
}

int rdma_notify(rdma_cm_id* id, ibv_event_type event) {
  return control(id, [&](Id& accepted) {
    require(event == IBV_EVENT_COMM_EST && !accepted.is_datagram());
    require(accepted.stage == Stage::accepted, accepted.stage == Stage::connected ? EISCONN : EINVAL);
    accepted.connection.establish();
  });
}

int rdma_disconnect(rdma_cm_id* id) {
  bool event_follows = false;
  if (control(id, [&](Id& leaving) { event_follows = disconnect_id(leaving); }) != 0) return -1;
  return event_follows ? complete(id) : 0;
}
