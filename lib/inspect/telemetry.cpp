#include "lib/inspect/telemetry.hpp"

#include <fmt/core.h>
#include <rte_telemetry.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>

#include "lib/base/text.hpp"

// The library does not link DPDK. All of these are in librte_telemetry, so either all are null or none is.
#pragma weak rte_tel_data_add_array_u64
#pragma weak rte_tel_data_add_dict_string
#pragma weak rte_tel_data_add_dict_u64
#pragma weak rte_tel_data_start_array
#pragma weak rte_tel_data_start_dict
#pragma weak rte_telemetry_register_cmd

namespace barehca::inspect {
namespace {

using detail::DeviceObject;

constexpr std::string_view root = "/barehca/";
constexpr int answered = 0;
constexpr int refused = -1;

struct Devices {
  std::mutex mutex;  // held while one is described, so that it cannot be closed meanwhile
  std::map<u64, DeviceObject*> by_id;
};

/// Never destroyed, since DPDK's threads outlive static objects.
Devices& devices() {
  static auto* const instance = new Devices;
  return *instance;
}

/// "ID" or "ID,NUMBER"
struct Parameters {
  DeviceObject* device;
  std::optional<u64> number;
};

std::optional<Parameters> parse_parameters(const char* text) {
  const auto parts = split(text != nullptr ? text : "", ',');
  const auto id = parse_number<u64>(trimmed(parts.front()));
  const auto found = id ? devices().by_id.find(*id) : devices().by_id.end();
  if (found == devices().by_id.end() || parts.size() > 2) return std::nullopt;
  if (parts.size() == 1) return Parameters{found->second};
  const auto number = parse_number<u64>(trimmed(parts.back()));
  return number ? std::optional{Parameters{found->second, number}} : std::nullopt;
}

u64 number_of(const Record& record) { return record.front().number; }

/// Telemetry has no null, and no truth values.
int answer_with(rte_tel_data* answer, const Record& record) {
  rte_tel_data_start_dict(answer);
  for (const Fact& fact : record) {
    if (fact.kind == Fact::Kind::text) {
      rte_tel_data_add_dict_string(answer, fact.name, fact.text.c_str());
    } else if (fact.kind != Fact::Kind::null) {
      rte_tel_data_add_dict_u64(answer, fact.name, fact.number);
    }
  }
  return answered;
}

/// It takes the lowest, if there are more than an array can hold.
int answer_with(rte_tel_data* answer, std::vector<u64> numbers) {
  std::ranges::sort(numbers);
  rte_tel_data_start_array(answer, RTE_TEL_U64_VAL);
  for (const u64 number : numbers) {
    if (rte_tel_data_add_array_u64(answer, number) != 0) break;
  }
  return answered;
}

int list_parts(rte_tel_data* answer, const Table& table, const Parameters& parameters) {
  std::vector<u64> numbers;
  for (const Record& record : table.describe(*parameters.device)) {
    if (number_of(record) >= parameters.number.value_or(0)) numbers.push_back(number_of(record));
  }
  return answer_with(answer, std::move(numbers));
}

int show_part(rte_tel_data* answer, const Table& table, const Parameters& parameters) {
  for (const Record& record : table.describe(*parameters.device)) {
    if (number_of(record) == parameters.number) return answer_with(answer, record);
  }
  return refused;
}

int serve(const char* command, const char* text, rte_tel_data* answer) noexcept try {
  const std::string_view name = std::string_view{command}.substr(root.size());
  const std::scoped_lock lock{devices().mutex};
  if (name == "list") {
    std::vector<u64> ids;
    for (const auto& [id, device] : devices().by_id) ids.push_back(id);
    return answer_with(answer, std::move(ids));
  }
  const auto parameters = parse_parameters(text);
  if (!parameters) return refused;
  for (const Table& table : tables) {
    if (name == table.name) return list_parts(answer, table, *parameters);
    if (name == table.name_of_one) return show_part(answer, table, *parameters);
  }
  return answer_with(answer, describe_device(*parameters->device));
} catch (const std::exception&) {
  return refused;
}

void add_command(std::string_view name, const std::string& help) {
  rte_telemetry_register_cmd(fmt::format("{}{}", root, name).c_str(), serve, help.c_str());
}

void add_commands() {
  add_command("list", "Returns the ids of the open InfiniBand devices. Takes no parameters");
  add_command("info", "Returns a device's identity, health and memory. Parameters: int id");
  for (const Table& table : tables) {
    add_command(table.name, fmt::format("Returns up to {} numbers. Parameters: int id, int lowest (optional)",
                                        RTE_TEL_MAX_ARRAY_ENTRIES));
    add_command(table.name_of_one, "Returns its state and counters. Parameters: int id, int number");
  }
}

}  // namespace

TelemetryEntry::TelemetryEntry(DeviceObject& device) {
  static std::once_flag once;
  if (rte_telemetry_register_cmd != nullptr) std::call_once(once, add_commands);
  const std::scoped_lock lock{devices().mutex};
  while (!devices().by_id.emplace(id_, &device).second) ++id_;
}

TelemetryEntry::~TelemetryEntry() {
  const std::scoped_lock lock{devices().mutex};
  devices().by_id.erase(id_);
}

}  // namespace barehca::inspect
