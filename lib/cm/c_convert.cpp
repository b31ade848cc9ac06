#include "lib/cm/c_convert.hpp"

#include "lib/cm/messages.hpp"

namespace barehca::capi {
namespace {

// Enumerations cross unconverted.
static_assert(BHCA_CM_REQUEST == value_of(ConnectionEventKind::request) &&
              BHCA_CM_REPLY == value_of(ConnectionEventKind::reply) &&
              BHCA_CM_ESTABLISHED == value_of(ConnectionEventKind::established) &&
              BHCA_CM_REJECTED == value_of(ConnectionEventKind::rejected) &&
              BHCA_CM_UNREACHABLE == value_of(ConnectionEventKind::unreachable) &&
              BHCA_CM_DISCONNECTED == value_of(ConnectionEventKind::disconnected) &&
              BHCA_CM_TIME_WAIT_ENDED == value_of(ConnectionEventKind::time_wait_ended));
static_assert(
    BHCA_CAUSE_NONE == value_of(Cause::none) && BHCA_CAUSE_LOCAL == value_of(Cause::local) &&
    BHCA_CAUSE_PEER == value_of(Cause::peer) && BHCA_CAUSE_NO_LISTENER == value_of(Cause::no_listener) &&
    BHCA_CAUSE_NO_ADDRESS == value_of(Cause::no_address) && BHCA_CAUSE_NO_PATH == value_of(Cause::no_path) &&
    BHCA_CAUSE_TIMED_OUT == value_of(Cause::timed_out) && BHCA_CAUSE_STALE == value_of(Cause::stale) &&
    BHCA_CAUSE_PORT_DOWN == value_of(Cause::port_down) && BHCA_CAUSE_FAILED == value_of(Cause::failed));
static_assert(BHCA_PORT_SPACE_USUAL == value_of(PortSpace::usual) &&
              BHCA_PORT_SPACE_IPOIB == value_of(PortSpace::ipoib) &&
              BHCA_PORT_SPACE_TCP == value_of(PortSpace::tcp) &&
              BHCA_PORT_SPACE_UDP == value_of(PortSpace::udp) &&
              BHCA_PORT_SPACE_IB == value_of(PortSpace::ib));

std::optional<SocketAddress> address_at(const bhca_socket_address* address) {
  if (address == nullptr) return std::nullopt;
  return SocketAddress{from_c(address->ip), narrow<u16>(address->port, "port")};
}

/// Beside an address, one that is not 0 is a mistake for the C++ call to name.
std::optional<u64> service_id_beside(const bhca_socket_address* address, u64 service_id) {
  if (address != nullptr && service_id == 0) return std::nullopt;
  return service_id;
}

/// A value without its bit would otherwise be ignored, and the program would get the device's limit.
template <class T>
std::optional<T> if_given(u32 bit, u32 value, const char* name) {
  if (bit != 0) return narrow<T>(value, name);
  if (value == 0) return std::nullopt;
  fail(std::errc::invalid_argument, "options->{} is {}, but options->given leaves it out; set its bit there",
       name, value);
}

bhca_private_data private_data_to_c(const std::string& data) {
  static_assert(sizeof(bhca_private_data::bytes) >= cm::Ready::room, "no message has more room");
  bhca_private_data result{.length = static_cast<u32>(data.size())};
  std::ranges::copy(data, std::begin(result.bytes));
  return result;
}

}  // namespace

std::string_view private_data_of(const void* bytes, std::size_t length) {
  if (length == 0) return {};
  return {&required(static_cast<const char*>(bytes), "private_data"), length};
}

ListenOptions read_options(const bhca_listen_options* options) {
  const auto given = read<bhca_listen_options>(options, "options", BHCA_LISTEN_OPTIONS_INIT);
  return {.address = address_at(given.address),
          .port_space = narrow<PortSpace>(given.port_space, "port_space"),
          .service_id = service_id_beside(given.address, given.service_id),
          .transport = narrow<Transport>(given.transport, "transport"),
          .backlog = given.backlog};
}

ConnectionOptions read_options(const bhca_connection_options* options) {
  constexpr u32 every_field = BHCA_GIVEN_ACK_TIMEOUT * 2 - 1;
  const auto from = read_or<bhca_connection_options>(options, "options", BHCA_CONNECTION_OPTIONS_INIT);
  if ((from.given & ~every_field) != 0) {
    fail(std::errc::invalid_argument, "options->given is {:#x}, but the only fields are those in {:#x}",
         from.given, every_field);
  }
  return {.private_data = private_data_of(from.private_data, from.private_bytes),
          .initiator_depth =
              if_given<u32>(from.given & BHCA_GIVEN_INITIATOR_DEPTH, from.initiator_depth, "initiator_depth"),
          .responder_resources = if_given<u32>(from.given & BHCA_GIVEN_RESPONDER_RESOURCES,
                                               from.responder_resources, "responder_resources"),
          .ack_timeout = if_given<u8>(from.given & BHCA_GIVEN_ACK_TIMEOUT, from.ack_timeout, "ack_timeout"),
          .min_rnr_timer = narrow<u8>(from.min_rnr_timer, "min_rnr_timer"),
          .rnr_retry_count = narrow<u8>(from.rnr_retry_count, "rnr_retry_count"),
          .retry_count = narrow<u8>(from.retry_count, "retry_count"),
          .message_timeout = Timeout{from.message_timeout},
          .message_retries = narrow<u8>(from.message_retries, "message_retries")};
}

Target read_target(const bhca_target* target) {
  const bhca_target given = read(target, "target");
  Target result{.address = address_at(given.address),
                .port_space = narrow<PortSpace>(given.port_space, "port_space"),
                .service_id = service_id_beside(given.address, given.service_id),
                .source = address_at(given.source)};
  if (given.gid != nullptr) result.gid = from_c(*given.gid);
  if (given.path != nullptr) result.path = from_c(*given.path);
  return result;
}

QpDescription read_description(const bhca_qp_description* description) {
  const auto given = read<bhca_qp_description>(description, "qp", BHCA_QP_DESCRIPTION_INIT);
  return {.transport = narrow<Transport>(given.transport, "transport"),
          .number = Qpn{given.number},
          .uses_srq = given.uses_srq != 0,
          .qkey = given.qkey,
          .port = narrow<u8>(given.port, "port"),
          .pkey_index = narrow<u16>(given.pkey_index, "pkey_index")};
}

bhca_socket_address to_c(const SocketAddress& address) { return {to_c(address.ip), address.port}; }

bhca_connection_info to_c(const ConnectionInfo& info) {
  return {.transport = value_of(info.transport),
          .service_id = info.service_id,
          .has_addresses = info.peer_address.has_value(),
          .local_address = to_c(info.local_address.value_or(SocketAddress{})),
          .peer_address = to_c(info.peer_address.value_or(SocketAddress{})),
          .port = info.port,
          .pkey_index = info.pkey_index,
          .path = to_c(info.path),
          .peer_qpn = value_of(info.peer_qpn),
          .peer_qkey = info.peer_qkey,
          .peer_uses_srq = info.peer_uses_srq,
          .peer_flow_control = info.peer_flow_control,
          .initiator_depth = info.initiator_depth,
          .responder_resources = info.responder_resources,
          .retry_count = info.retry_count,
          .rnr_retry_count = info.rnr_retry_count,
          .cause = value_of(info.cause),
          .reject_reason = info.reject_reason,
          .private_data = private_data_to_c(info.private_data)};
}

/// Only the fields that Connection::step_to() sets.
bhca_qp_attributes to_c(const QpChange& step) {
  bhca_qp_attributes result{};
  const auto put = [&]<class T>(u32 field, u32& into, const std::optional<T>& value) {
    if (!value) return;
    result.mask |= field;
    into = static_cast<u32>(*value);
  };
  put(BHCA_QP_STATE, result.state, step.state);
  put(BHCA_QP_PORT, result.port, step.port);
  put(BHCA_QP_PKEY_INDEX, result.pkey_index, step.pkey_index);
  put(BHCA_QP_ALLOW, result.allow, step.allow);
  put(BHCA_QP_MTU, result.mtu, step.mtu);
  put(BHCA_QP_REMOTE_QPN, result.remote_qpn, step.remote_qpn);
  put(BHCA_QP_RECEIVE_PSN, result.receive_psn, step.receive_psn);
  put(BHCA_QP_SEND_PSN, result.send_psn, step.send_psn);
  put(BHCA_QP_INITIATOR_DEPTH, result.initiator_depth, step.initiator_depth);
  put(BHCA_QP_RESPONDER_DEPTH, result.responder_depth, step.responder_depth);
  put(BHCA_QP_MIN_RNR_TIMER, result.min_rnr_timer, step.min_rnr_timer);
  put(BHCA_QP_ACK_TIMEOUT, result.ack_timeout, step.ack_timeout);
  put(BHCA_QP_RETRY_COUNT, result.retry_count, step.retry_count);
  put(BHCA_QP_RNR_RETRY_COUNT, result.rnr_retry_count, step.rnr_retry_count);
  if (step.path) {
    result.mask |= BHCA_QP_PATH;
    result.path = to_c(*step.path);
  }
  return result;
}

bhca_cm_event to_c(const ConnectionEvent& event) {
  return {.kind = value_of(event.kind),
          .connection = value_of(event.connection),
          .listener = value_of(event.listener),
          .initiator_depth = event.initiator_depth,
          .responder_resources = event.responder_resources,
          .cause = value_of(event.cause),
          .private_data = private_data_to_c(event.private_data)};
}

}  // namespace barehca::capi
