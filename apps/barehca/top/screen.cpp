#include "apps/barehca/top/screen.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>

#include "apps/barehca/quantity.hpp"
#include "lib/base/fail.hpp"

namespace barehca::cli::top {
namespace {

constexpr std::size_t most_rows = 12;

using Row = std::vector<std::string>;

/// A port or a queue now, and as it was at the look before.
struct Part {
  const Json* now;
  const Json* before;  ///< Null at the first.
  double seconds;

  [[nodiscard]] u64 number(const char* name) const {
    return now->at(name).is_null() ? 0 : now->at(name).get<u64>();
  }

  [[nodiscard]] std::string text(const char* name) const {
    const Json& value = now->at(name);
    if (value.is_null()) return "-";
    return value.is_string() ? printable(value.get<std::string>()) : value.dump();
  }

  [[nodiscard]] std::string hex(const char* name) const { return fmt::format("{:#x}", number(name)); }
  [[nodiscard]] std::string share(const char* part, const char* whole) const {
    return text(part) + '/' + text(whole);
  }

  /// Nothing for a counter that is new or was cleared.
  [[nodiscard]] std::optional<double> rate(const char* name) const {
    if (before == nullptr || !before->at(name).is_number() || !now->at(name).is_number()) return std::nullopt;
    const u64 earlier = before->at(name);
    if (number(name) < earlier || seconds <= 0) return std::nullopt;
    return static_cast<double>(number(name) - earlier) / seconds;
  }

  [[nodiscard]] std::string rate_text(const char* name) const {
    const auto value = rate(name);
    return value ? fmt::format("{:.0f}", *value) : "-";
  }
};

struct Table {
  const char* name;
  const char* key;
  Row heading;
  Row (*row)(const Part&);
  double (*weight)(const Part&);  ///< The heaviest come first.
};

Row port_row(const Part& port) {
  constexpr double mbps_per_gbps = 1000;
  const bool down = port.text("state") == "down";
  return {port.text("port"),
          port.text("state"),
          port.text("lid"),
          down ? "-" : fmt::format("{:g}", static_cast<double>(port.number("rate_mbps")) / mbps_per_gbps),
          port.text("sent_packets"),
          port.rate_text("sent_packets"),
          port.text("received_packets"),
          port.rate_text("received_packets"),
          port.text("send_discards"),
          port.text("receive_errors"),
          port.text("symbol_errors"),
          port.text("link_downs")};
}

Row pair_row(const Part& pair) {
  return {pair.hex("number"),
          pair.text("transport"),
          pair.text("state"),
          pair.share("sends_outstanding", "send_depth"),
          pair.text("sends_finished"),
          pair.rate_text("sends_finished"),
          pair.now->at("srq").is_null() ? pair.share("receives_outstanding", "receive_depth") : "SRQ",
          pair.text("receives_finished"),
          pair.rate_text("receives_finished"),
          pair.text("failed_completions"),
          pair.text("refused_posts")};
}

double activity(const Part& pair) {
  if (pair.before == nullptr)
    return static_cast<double>(pair.number("sends_finished") + pair.number("receives_finished"));
  return pair.rate("sends_finished").value_or(0) + pair.rate("receives_finished").value_or(0);
}

const std::array<Table, 4> tables{{
    {"ports",
     "port",
     {"PORT", "STATE", "LID", "Gb/s", "SENT", "/s", "RECEIVED", "/s", "DISCARDS", "ERRORS", "SYMBOL",
      "DOWNS"},
     port_row,
     [](const Part&) { return 0.0; }},
    {"queue_pairs",
     "number",
     {"QP", "TYPE", "STATE", "SEND QUEUE", "SENT", "/s", "RECEIVE QUEUE", "RECEIVED", "/s", "FAILED",
      "REFUSED"},
     pair_row,
     activity},
    {"completion_queues",
     "number",
     {"CQ", "WAITING", "DEMAND"},
     [](const Part& cq) {
       return Row{cq.hex("number"), cq.share("waiting", "depth"), cq.text("demand")};
     },
     [](const Part& cq) { return static_cast<double>(cq.number("waiting")); }},
    {"shared_receive_queues",
     "number",
     {"SRQ", "POSTED"},
     [](const Part& srq) {
       return Row{srq.hex("number"), srq.share("outstanding", "depth")};
     },
     [](const Part& srq) { return -static_cast<double>(srq.number("outstanding")); }},
}};

std::vector<Part> parts_of(const Table& table, const Json& device, const Json* before) {
  std::map<u64, const Json*> earlier;
  double seconds = 0;
  if (before != nullptr) {
    for (const Json& part : before->at(table.name)) earlier[part.at(table.key)] = &part;
    const std::chrono::duration<double, std::micro> passed{device.at("time_us").get<double>() -
                                                           before->at("time_us").get<double>()};
    seconds = passed / std::chrono::seconds{1};
  }
  std::vector<Part> parts;
  for (const Json& part : device.at(table.name))
    parts.push_back({&part, earlier[part.at(table.key)], seconds});
  std::ranges::stable_sort(parts, std::greater{}, table.weight);
  return parts;
}

std::string aligned(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) text += fmt::format("  {:>{}}", row[i], widths[i]);
    text += '\n';
  }
  return text;
}

std::string draw_table(const Table& table, const Json& device, const Json* before) {
  const std::vector<Part> parts = parts_of(table, device, before);
  if (parts.empty()) return {};
  std::vector<Row> rows{table.heading};
  for (std::size_t i = 0; i < std::min(parts.size(), most_rows); ++i) rows.push_back(table.row(parts[i]));
  const std::string text = '\n' + aligned(rows);
  return parts.size() <= most_rows
             ? text
             : fmt::format("{}  and {} more; --json has all\n", text, parts.size() - most_rows);
}

std::string draw_device(const Json& device, const Json* before) {
  const Part facts{&device};
  std::string text = fmt::format("{}: {}{}, held by process {} ({})\n", facts.text("device"),
                                 facts.text("chip"), device.at("model") == true ? ", a software model" : "",
                                 facts.text("pid"), facts.text("process"));
  if (!device.at("failure").is_null()) text += fmt::format("  STOPPED  {}\n", facts.text("failure"));
  text += fmt::format("  {} pinned ({}), {} firmware commands, {} management packets dropped\n",
                      format_bytes(facts.number("pinned_bytes")), facts.text("memory"),
                      facts.text("commands"), facts.text("management_packets_dropped"));
  for (const Table& table : tables) text += draw_table(table, device, before);
  return text;
}

/// Two models in one process may have the same name, but not the same GUID.
bool is_same(const Json& one, const Json& other) {
  return one.at("pid") == other.at("pid") && one.at("node_guid") == other.at("node_guid");
}

}  // namespace

std::string draw_screen(const Json& devices, const Json& before) {
  std::string text;
  for (const Json& device : devices) {
    const auto earlier =
        std::find_if(before.begin(), before.end(), [&](const Json& other) { return is_same(device, other); });
    text += (text.empty() ? "" : "\n") + draw_device(device, earlier == before.end() ? nullptr : &*earlier);
  }
  return text;
}

}  // namespace barehca::cli::top
