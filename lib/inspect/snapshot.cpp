#include "lib/inspect/snapshot.hpp"

#include <algorithm>

#include "lib/agent/local_queries.hpp"
#include "lib/base/fail.hpp"
#include "lib/base/guid_text.hpp"
#include "lib/base/text.hpp"
#include "lib/verbs/checks.hpp"
#include "lib/verbs/objects.hpp"

#ifdef __SANITIZE_THREAD__
extern "C" void AnnotateIgnoreReadsBegin(const char* file, int line);
extern "C" void AnnotateIgnoreReadsEnd(const char* file, int line);
#endif

namespace barehca::inspect {
namespace {

using detail::DeviceObject;

/// The data path keeps its counters in plain aligned words, since atomic ones would cost it time. Reading one
/// from here gives the old value or the new; ThreadSanitizer is told that this is meant.
template <class Read>
auto glance(Read read) noexcept {
#ifdef __SANITIZE_THREAD__
  AnnotateIgnoreReadsBegin(__FILE__, __LINE__);
#endif
  const auto value = read();
#ifdef __SANITIZE_THREAD__
  AnnotateIgnoreReadsEnd(__FILE__, __LINE__);
#endif
  return value;
}

/// The two counts were not read at the same instant.
u64 outstanding(u64 posted, u64 finished, u64 depth) {
  return std::min(posted - std::min(posted, finished), depth);
}

/// They cost one firmware command, and are null if the card does not answer it.
void add_counters(Record& record, provider::Adapter& adapter, u8 port) {
  constexpr std::pair<const char*, u64 PortCounters::*> names[] = {
      {"sent_packets", &PortCounters::sent_packets},
      {"sent_bytes", &PortCounters::sent_bytes},
      {"received_packets", &PortCounters::received_packets},
      {"received_bytes", &PortCounters::received_bytes},
      {"send_discards", &PortCounters::send_discards},
      {"receive_errors", &PortCounters::receive_errors},
      {"symbol_errors", &PortCounters::symbol_errors},
      {"link_recoveries", &PortCounters::link_recoveries},
      {"link_downs", &PortCounters::link_downs},
      {"management_drops", &PortCounters::management_drops},
  };
  std::optional<PortCounters> counters;
  try {
    counters = agent::query_counters(adapter, port);
  } catch (const Error&) {
    counters.reset();
  }
  for (const auto& [name, member] : names)
    record.push_back(counters ? Fact{name, *counters.*member} : Fact{name});
}

std::vector<Record> describe_ports(DeviceObject& device) {
  std::vector<Record> records;
  for (u8 port = 1; port <= device.info.ports; ++port) {
    const PortInfo info = device.loop.agent().monitor(port).status().info;
    records.push_back({{"port", port},
                       {"state", describe(info.state)},
                       {"lid", value_of(info.lid)},
                       {"sm_lid", value_of(info.sm_lid)},
                       {"mtu", info.mtu},
                       {"lanes", info.lanes},
                       {"rate_mbps", info.rate_mbps}});
    add_counters(records.back(), *device.adapter, port);
  }
  return records;
}

Record describe_queue(const detail::QpObject& pair) {
  const QpSizes sizes = pair.qp->sizes();
  const QpCounters counts = glance([&] { return pair.qp->counters(); });
  const u64 receive_depth = pair.srq ? 0 : sizes.receive_depth;
  return {
      {"number", value_of(pair.qp->number())},
      {"transport", lower_case(verbs::name_of(pair.transport))},
      {"state", describe(pair.state)},
      {"port", pair.port},
      {"send_cq", pair.send_cq->cq->number()},
      {"receive_cq", pair.receive_cq->cq->number()},
      pair.srq ? Fact{"srq", pair.srq->srq->number()} : Fact{"srq"},
      {"send_depth", sizes.send_depth},
      {"sends_outstanding", outstanding(counts.sends_posted, counts.sends_finished, sizes.send_depth)},
      {"sends_finished", counts.sends_finished},
      {"receive_depth", receive_depth},
      {"receives_outstanding", outstanding(counts.receives_posted, counts.receives_finished, receive_depth)},
      {"receives_finished", counts.receives_finished},
      {"failed_completions", counts.failed_completions},
      {"refused_posts", counts.refused_posts},
  };
}

Record describe_queue(const detail::CqObject& queue) {
  return {{"number", queue.cq->number()},
          {"depth", queue.depth.load()},
          {"waiting", glance([&] { return queue.cq->waiting(); })},
          {"demand", queue.demand.load()}};
}

Record describe_queue(const detail::SrqObject& queue) {
  return {{"number", queue.srq->number()},
          {"depth", queue.srq->sizes().depth},
          {"outstanding", glance([&] { return queue.srq->outstanding(); })}};
}

template <auto roster>
std::vector<Record> describe_queues(DeviceObject& device) {
  std::vector<Record> records;
  const std::scoped_lock lock{device.queue_mutex};
  for (const auto* queue : (device.*roster).members()) {
    if constexpr (requires { queue->qp; }) {
      if (!queue->qp) continue;  // it is being made or destroyed
    }
    records.push_back(describe_queue(*queue));
  }
  return records;
}

std::string json_value(const Fact& fact) {
  if (fact.kind == Fact::Kind::number) return std::to_string(fact.number);
  if (fact.kind == Fact::Kind::truth) return fact.number != 0 ? "true" : "false";
  if (fact.kind == Fact::Kind::null) return "null";
  std::string quoted = "\"";
  for (const char c : printable(fact.text)) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted + '"';
}

/// Written straight out: a tree of 10,000 queues would keep the progress thread from its other work.
void append_members(std::string& json, const Record& record) {
  for (const Fact& fact : record) {
    json.append(&fact == record.data() ? "\"" : ",\"")
        .append(fact.name)
        .append("\":")
        .append(json_value(fact));
  }
}

}  // namespace

Record describe_device(DeviceObject& device) {
  const DeviceUsage usage = device.borrow().usage();
  const char* const failure = device.adapter->check_health();
  const auto now =
      std::chrono::duration_cast<std::chrono::microseconds>(device.loop.now().time_since_epoch());
  return {
      {"device", device.info.name},
      {"model", device.info.model},
      {"chip", device.info.chip},
      {"node_guid", format_guid(device.info.node_guid)},
      {"firmware", device.info.firmware},
      failure != nullptr ? Fact{"failure", failure} : Fact{"failure"},
      {"time_us", static_cast<u64>(now.count())},
      {"memory", usage.memory_source},
      {"pinned_bytes", usage.pinned_bytes},
      {"commands", usage.commands},
      {"management_packets_dropped", usage.management_packets_dropped},
  };
}

const std::array<Table, 4> tables{{
    {"ports", "port", describe_ports},
    {"queue_pairs", "queue_pair", describe_queues<&DeviceObject::qp_roster>},
    {"completion_queues", "completion_queue", describe_queues<&DeviceObject::cq_roster>},
    {"shared_receive_queues", "shared_receive_queue", describe_queues<&DeviceObject::srq_roster>},
}};

std::string describe_as_json(DeviceObject& device) {
  std::string json = "{";
  append_members(json, describe_device(device));
  for (const Table& table : tables) {
    json += fmt::format(",\"{}\":[", table.name);
    for (const Record& record : table.describe(device)) {
      json += json.back() == '[' ? "{" : ",{";
      append_members(json, record);
      json += '}';
    }
    json += ']';
  }
  return json + "}\n";
}

}  // namespace barehca::inspect
