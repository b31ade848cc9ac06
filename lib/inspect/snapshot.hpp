// What a running device shows of itself. Every call is safe from any thread, and none touches the data path:
// its counters are read as they lie, so two of them may be a moment apart.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "lib/base/bytes.hpp"

namespace barehca::detail {
struct DeviceObject;
}

namespace barehca::inspect {

struct Fact {
  enum class Kind : u8 { null, truth, number, text };

  explicit Fact(const char* key) : name{key} {}
  Fact(const char* key, std::string value) : name{key}, kind{Kind::text}, text{std::move(value)} {}

  template <std::unsigned_integral T>
  Fact(const char* key, T value)
      : name{key}, kind{std::is_same_v<T, bool> ? Kind::truth : Kind::number}, number{value} {}

  const char* name;
  Kind kind = Kind::null;
  u64 number = 0;
  std::string text;
};

using Record = std::vector<Fact>;

Record describe_device(detail::DeviceObject& device);

/// One kind of a device's parts. The first fact of each record is its number.
struct Table {
  const char* name;
  const char* name_of_one;
  std::vector<Record> (*describe)(detail::DeviceObject&);
};

/// Ports, queue pairs, completion queues and shared receive queues.
extern const std::array<Table, 4> tables;

/// All of it, as one JSON object.
std::string describe_as_json(detail::DeviceObject& device);

}  // namespace barehca::inspect
