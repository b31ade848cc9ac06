#include "lib/capi/handles.hpp"
#include "lib/cm/c_convert.hpp"

using namespace barehca;
using namespace barehca::capi;

struct bhca_cm {
  ConnectionManager handle;
  Use device;
  UserCount users = 0;
};

struct bhca_listener {
  Listener handle;
  Use cm;
};

struct bhca_connection {
  Connection handle;
  Use cm;
};

namespace {

template <class Qp>
void connect_with(bhca_cm* cm, Qp& qp, const bhca_target* target, const bhca_connection_options* options,
                  bhca_connection** connection) {
  bhca_connection*& made = required(connection, "connection");
  Connection handle = required(cm, "cm").handle.connect(qp, read_target(target), read_options(options));
  made = new bhca_connection{std::move(handle), Use{cm}};
}

}  // namespace

int bhca_parse_socket_address(const char* text, bhca_socket_address* address) {
  return guarded([&] { required(address, "address") = to_c(SocketAddress::parse(&required(text, "text"))); });
}

int bhca_create_cm(bhca_device* device, bhca_cm** cm) {
  return guarded([&] {
    bhca_cm*& made = required(cm, "cm");
    made = new bhca_cm{ConnectionManager{required(device, "device").handle}, Use{device}};
  });
}

int bhca_destroy_cm(bhca_cm* cm) {
  return destroy_unused(cm, "connection manager", "listeners and connections");
}

int bhca_listen(bhca_cm* cm, const bhca_listen_options* options, bhca_listener** listener,
                bhca_listener_info* info) {
  return guarded([&] {
    bhca_listener*& made = required(listener, "listener");
    const auto output = Output<bhca_listener_info>::optional(info, "info");
    made = new bhca_listener{required(cm, "cm").handle.listen(read_options(options)), Use{cm}};
    output.fill({.address = to_c(made->handle.address().value_or(SocketAddress{})),
                 .service_id = made->handle.service_id(),
                 .id = value_of(made->handle.id())});
  });
}

int bhca_destroy_listener(bhca_listener* listener) { return destroy(listener); }

int bhca_cm_connect(bhca_cm* cm, bhca_qp* qp, const bhca_target* target,
                    const bhca_connection_options* options, bhca_connection** connection) {
  return guarded([&] { connect_with(cm, required(qp, "qp").handle, target, options, connection); });
}

int bhca_cm_connect_described(bhca_cm* cm, const bhca_qp_description* qp, const bhca_target* target,
                              const bhca_connection_options* options, bhca_connection** connection) {
  return guarded([&] {
    const QpDescription description = read_description(qp);
    connect_with(cm, description, target, options, connection);
  });
}

int bhca_accept(bhca_connection* request, bhca_qp* qp, const bhca_connection_options* options) {
  return guarded(
      [&] { required(request, "request").handle.accept(required(qp, "qp").handle, read_options(options)); });
}

int bhca_accept_described(bhca_connection* request, const bhca_qp_description* qp,
                          const bhca_connection_options* options) {
  return guarded(
      [&] { required(request, "request").handle.accept(read_description(qp), read_options(options)); });
}

int bhca_reject(bhca_connection* connection, const void* private_data, size_t private_bytes) {
  return guarded([&] {
    required(connection, "connection").handle.reject(private_data_of(private_data, private_bytes));
  });
}

int bhca_wait_established(bhca_connection* connection, int64_t timeout) {
  return guarded([&] { required(connection, "connection").handle.wait_established(Timeout{timeout}); });
}

int bhca_disconnect(bhca_connection* connection) {
  return guarded([&] { required(connection, "connection").handle.disconnect(); });
}

int bhca_destroy_connection(bhca_connection* connection) { return destroy(connection); }

uint64_t bhca_connection_id(const bhca_connection* connection) { return value_of(connection->handle.id()); }

int bhca_step_to(const bhca_connection* connection, uint32_t state, bhca_qp_attributes* change) {
  return guarded([&] {
    Output{change, "change"}.fill(
        to_c(required(connection, "connection").handle.step_to(narrow<QpState>(state, "state"))));
  });
}

int bhca_establish(bhca_connection* connection) {
  return guarded([&] { required(connection, "connection").handle.establish(); });
}

int bhca_next_cm_event(bhca_cm* cm, int64_t timeout, bhca_cm_event* event) {
  return guarded([&] {
    const Output output{event, "event"};
    if (event->size < offsetof(bhca_cm_event, connection)) {
      fail(std::errc::invalid_argument,
           "event->size is {}, which leaves no room for a request; set it to sizeof", event->size);
    }
    std::optional<ConnectionEvent> next = required(cm, "cm").handle.next_event(Timeout{timeout});
    if (!next) fail(std::errc::timed_out, "no event came within {} ns", timeout);
    bhca_cm_event result = to_c(*next);
    if (next->request) result.request = new bhca_connection{std::move(next->request), Use{cm}};
    output.fill(result);
  });
}

const char* bhca_describe_cm_event(uint32_t kind) { return describe_as<ConnectionEventKind>(kind); }

const char* bhca_describe_cause(uint32_t cause) { return describe_as<Cause>(cause); }

int bhca_cm_descriptor(const bhca_cm* cm, int* descriptor) {
  return guarded([&] { required(descriptor, "descriptor") = required(cm, "cm").handle.event_descriptor(); });
}

int bhca_query_connection(const bhca_connection* connection, bhca_connection_info* info) {
  return guarded([&] { Output{info, "info"}.fill(to_c(required(connection, "connection").handle.info())); });
}

int bhca_query_cm_counters(const bhca_cm* cm, bhca_cm_counters* counters) {
  return guarded([&] {
    const ConnectionCounters found = required(cm, "cm").handle.counters();
    Output{counters, "counters"}.fill({.open = found.open,
                                       .remembered = found.remembered,
                                       .retransmissions = found.retransmissions,
                                       .duplicates = found.duplicates,
                                       .backlog_drops = found.backlog_drops,
                                       .malformed = found.malformed});
  });
}
