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
};

inline constexpr double target = 80;
inline constexpr double allowed_growth = 1.05;

inline constexpr std::array<Row, 5> rows{{
    {"ethdev tx x32", Direction::transmit, Addresses::unicast, {76.1, 77.3, 77.4}},
    {"ethdev tx x32 broadcast", Direction::transmit, Addresses::broadcast, {76.1, 78.2, 78.6}},
    {"ethdev tx x32 mixed", Direction::transmit, Addresses::mixed, {76.1, 77.3, 77.4}},
    {"ethdev rx x32", Direction::receive, Addresses::unicast, {72.0, 73.3, 73.9}},
    {"ethdev rx x32 broadcast", Direction::receive, Addresses::broadcast, {74.9, 76.2, 77.6}},
}};

inline std::string label_of(const Family& family, const Row& row) {
  return std::string{family.name} + " " + row.name;
}

/// What is counted of a row.
inline constexpr unsigned burst_size = 32;
inline constexpr unsigned counted_bursts = 8;

/// The same number of regions with only the mempool call that such a burst makes.
inline std::string mempool_label(Direction direction) {
  return direction == Direction::transmit ? "mempool put" : "mempool get";
}

/// For the copy of the program that runs under callgrind.
void run_counted_bursts();

}  // namespace barehca::cost::ethdev
