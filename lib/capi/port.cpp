#include "lib/capi/port.hpp"

#include "lib/capi/convert.hpp"

using namespace barehca;
using namespace barehca::capi;

int bhca_wait_active(const bhca_device* device, uint32_t port, int64_t timeout) {
  return guarded([&] { port_of(device, port).wait_active(Timeout{timeout}); });
}

int bhca_query_port(const bhca_device* device, uint32_t port, bhca_port_info* info) {
  return guarded([&] {
    const PortInfo found = port_of(device, port).info();
    Output{info, "info"}.fill({
        .state = value_of(found.state),
        .guid = value_of(found.guid),
        .physical_state = found.physical_state,
        .lid = value_of(found.lid),
        .lmc = found.lmc,
        .sm_lid = value_of(found.sm_lid),
        .sm_service_level = found.sm_service_level,
        .mtu = found.mtu,
        .max_mtu = found.max_mtu,
        .lanes = found.lanes,
        .rate_mbps = found.rate_mbps,
        .data_vls = found.data_vls,
        .capability_mask = found.capability_mask,
        .subnet_timeout = found.subnet_timeout,
        .pkey_violations = found.pkey_violations,
        .qkey_violations = found.qkey_violations,
    });
  });
}

int bhca_query_gid(const bhca_device* device, uint32_t port, uint32_t index, bhca_gid* gid) {
  return guarded([&] { required(gid, "gid") = to_c(port_of(device, port).gid(index)); });
}

int bhca_query_pkey(const bhca_device* device, uint32_t port, uint32_t index, uint16_t* pkey) {
  return guarded([&] { required(pkey, "pkey") = port_of(device, port).pkey(index); });
}

int bhca_query_port_counters(const bhca_device* device, uint32_t port, bhca_port_counters* counters) {
  return guarded([&] {
    const PortCounters found = port_of(device, port).counters();
    Output{counters, "counters"}.fill({
        .sent_packets = found.sent_packets,
        .sent_bytes = found.sent_bytes,
        .received_packets = found.received_packets,
        .received_bytes = found.received_bytes,
        .send_discards = found.send_discards,
        .receive_errors = found.receive_errors,
        .symbol_errors = found.symbol_errors,
        .link_recoveries = found.link_recoveries,
        .link_downs = found.link_downs,
        .management_drops = found.management_drops,
    });
  });
}

int bhca_clear_port_counters(bhca_device* device, uint32_t port) {
  return guarded([&] { port_of(device, port).clear_counters(); });
}

const char* bhca_describe_port_state(uint32_t state) { return describe_as<PortState>(state); }
