#include "lib/capi/convert.hpp"
#include "lib/capi/handles.hpp"

using namespace barehca;
using namespace barehca::capi;

namespace {

QueuePair create(ProtectionDomain& domain, const bhca_qp_options& wanted) {
  const QpOptions options{
      .cq = required(wanted.cq, "options->cq").handle,
      .receive_cq = wanted.receive_cq != nullptr ? &wanted.receive_cq->handle : nullptr,
      .srq = wanted.srq != nullptr ? &wanted.srq->handle : nullptr,
      .allow = Access{wanted.allow},
      .port = narrow<u8>(wanted.port, "port"),
      .pkey_index = narrow<u16>(wanted.pkey_index, "pkey_index"),
      .qkey = wanted.qkey,
      .sizes = from_c(wanted.sizes),
  };
  if (wanted.start_in_reset == 0) {
    if (wanted.transport == BHCA_RC) return domain.create_rc(options);
    if (wanted.transport == BHCA_UC) return domain.create_uc(options);
    if (wanted.transport == BHCA_UD) return domain.create_ud(options);
  }
  return domain.create_qp(narrow<Transport>(wanted.transport, "transport"), options);
}

bhca_qp_creation creation_of(QueuePair& pair) {
  const QpCreation creation = *pair.query(QpQuery::creation).creation;
  return {
      .transport = value_of(creation.transport),
      .sizes = to_c(creation.sizes),
      .send_cq = creation.send_cq,
      .receive_cq = creation.receive_cq,
      .has_srq = creation.srq.has_value(),
      .srq = creation.srq.value_or(0),
  };
}

Endpoint endpoint_from(const bhca_endpoint& endpoint) {
  return {
      .transport = narrow<Transport>(endpoint.transport, "transport"),
      .lid = narrow<Lid>(endpoint.lid, "lid"),
      .gid = from_c(endpoint.gid),
      .qpn = Qpn{endpoint.qpn},
      .psn = endpoint.psn,
      .mtu = endpoint.mtu,
      .qkey = endpoint.qkey,
      .initiator_depth = endpoint.initiator_depth,
      .responder_depth = endpoint.responder_depth,
  };
}

bhca_endpoint endpoint_in_c(const Endpoint& endpoint) {
  return {
      .transport = value_of(endpoint.transport),
      .lid = value_of(endpoint.lid),
      .gid = to_c(endpoint.gid),
      .qpn = value_of(endpoint.qpn),
      .psn = endpoint.psn,
      .mtu = endpoint.mtu,
      .qkey = endpoint.qkey,
      .initiator_depth = endpoint.initiator_depth,
      .responder_depth = endpoint.responder_depth,
  };
}

ConnectOptions options_from(const bhca_connect_options& options) {
  return {
      .max_mtu = options.max_mtu,
      .service_level = narrow<u8>(options.service_level, "service_level"),
      .global_route = options.global_route != 0,
      .ack_timeout = narrow<u8>(options.ack_timeout, "ack_timeout"),
      .retry_count = narrow<u8>(options.retry_count, "retry_count"),
      .rnr_retry_count = narrow<u8>(options.rnr_retry_count, "rnr_retry_count"),
      .min_rnr_timer = narrow<u8>(options.min_rnr_timer, "min_rnr_timer"),
  };
}

}  // namespace

int bhca_create_qp(bhca_pd* pd, const bhca_qp_options* options, bhca_qp** qp, bhca_qp_creation* granted) {
  return guarded([&] {
    auto& result = required(qp, "qp");
    const auto output = Output<bhca_qp_creation>::optional(granted, "granted");
    const bhca_qp_options wanted = read(options, "options", BHCA_QP_OPTIONS_INIT);
    bhca_cq* receive_cq = wanted.receive_cq != wanted.cq ? wanted.receive_cq : nullptr;
    result = new bhca_qp{create(required(pd, "pd").handle, wanted), Use{pd}, Use{wanted.cq}, Use{receive_cq},
                         Use{wanted.srq}};
    output.fill(creation_of(result->handle));
  });
}

int bhca_destroy_qp(bhca_qp* qp) { return destroy(qp); }

uint32_t bhca_qp_number(const bhca_qp* qp) { return value_of(qp->handle.number()); }

int bhca_query_endpoint(const bhca_qp* qp, bhca_endpoint* endpoint) {
  return guarded([&] {
    Output{endpoint, "endpoint"}.fill(endpoint_in_c(required(qp, "qp").handle.endpoint()));
  });
}

int bhca_serialize_endpoint(const bhca_endpoint* endpoint, char* text, size_t room) {
  return guarded([&] {
    const std::string line = endpoint_from(read(endpoint, "endpoint")).serialize();
    if (room <= line.size()) {
      fail(std::errc::result_out_of_range, "room is {}, but the endpoint's text needs {}", room,
           line.size() + 1);
    }
    std::memcpy(&required(text, "text"), line.c_str(), line.size() + 1);
  });
}

int bhca_parse_endpoint(const char* text, bhca_endpoint* endpoint) {
  return guarded([&] {
    Output{endpoint, "endpoint"}.fill(endpoint_in_c(Endpoint::parse(&required(text, "text"))));
  });
}

int bhca_connect(bhca_qp* qp, const bhca_endpoint* peer, const bhca_connect_options* options) {
  return guarded([&] {
    required(qp, "qp").handle.connect(endpoint_from(read(peer, "peer")),
                                      options_from(read_or(options, "options", BHCA_CONNECT_OPTIONS_INIT)));
  });
}

int bhca_modify_qp(bhca_qp* qp, const bhca_qp_attributes* change) {
  return guarded([&] { required(qp, "qp").handle.modify(from_c(read(change, "change"))); });
}

int bhca_query_qp(bhca_qp* qp, bhca_qp_attributes* attributes, bhca_qp_creation* creation) {
  return guarded([&] {
    QueuePair& pair = required(qp, "qp").handle;
    if (creation != nullptr) Output{creation, "creation"}.fill(creation_of(pair));
    if (attributes != nullptr)
      Output{attributes, "attributes"}.fill(to_c(*pair.query(QpQuery::attributes).attributes));
  });
}

const char* bhca_describe_qp_state(uint32_t state) { return describe_as<QpState>(state); }

int bhca_query_qp_counters(const bhca_qp* qp, bhca_qp_counters* counters) {
  return guarded([&] {
    const QpCounters found = required(qp, "qp").handle.counters();
    Output{counters, "counters"}.fill({
        .sends_posted = found.sends_posted,
        .sends_finished = found.sends_finished,
        .receives_posted = found.receives_posted,
        .receives_finished = found.receives_finished,
        .failed_completions = found.failed_completions,
        .refused_posts = found.refused_posts,
    });
  });
}

int bhca_attach(bhca_qp* qp, const bhca_gid* group) {
  return guarded([&] { required(qp, "qp").handle.attach(from_c(required(group, "group"))); });
}

int bhca_detach(bhca_qp* qp, const bhca_gid* group) {
  return guarded([&] { required(qp, "qp").handle.detach(from_c(required(group, "group"))); });
}
