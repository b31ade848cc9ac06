#pragma once

#include <array>
#include <string>

namespace barehca::cost::ethdev {

enum class Direction { transmit, receive };

enum class Addresses {
  unicast,    ///< To or from one neighbour.
  broadcast,  ///< By way of the broadcast group, as for an unknown address.
  mixed,      ///< Each frame has another destination than the one before.
};

struct Family {
  const char* name;
  const char* profile;
};

inline constexpr std::array<Family, 3> families{
    {{"mthca-ethdev", "sinai"}, {"mlx4-ethdev", "cx3"}, {"tavor-ethdev", "tavor"}}};

struct Row {
  const char* name;
  Direction direction;
  Addresses addresses;
  std::array<double, families.size()> budgets;  ///< Instructions per packet, as last recorded.

  /// Looking up a route for every frame is reported, and held to its budget alone.
  [[nodiscard]] constexpr bool has_target() const { return addresses != Addresses::mixed; }
};

inline constexpr double target = 80;
inline constexpr double allowed_growth = 1.05;

inline constexpr std::array<Row, 5> rows{{
    {"ethdev tx x32", Direction::transmit, Addresses::unicast, {80, 80, 80}},
    {"ethdev tx x32 broadcast", Direction::transmit, Addresses::broadcast, {80, 80, 80}},
    {"ethdev tx x32 mixed", Direction::transmit, Addresses::mixed, {80, 80, 80}},
    {"ethdev rx x32", Direction::receive, Addresses::unicast, {80, 80, 80}},
    {"ethdev rx x32 broadcast", Direction::receive, Addresses::broadcast, {80, 80, 80}},
}};

inline std::string label_of(const Family& family, const Row& row) {
  return std::string{family.name} + " " + row.name;
}

/// What is counted of a row.
inline constexpr unsigned burst_size = 32;
inline constexpr unsigned counted_bursts = 8;

/// The same number of regions, with nothing in them.
inline constexpr const char* empty_label = "empty";

/// For the copy of the program that runs under callgrind.
void run_counted_bursts();

}  // namespace barehca::cost::ethdev
