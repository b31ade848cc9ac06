#pragma once

#include "apps/barehca/bench/measure.hpp"

namespace barehca::cli::bench {

struct Report {
  std::string device;
  std::string peer;
  bool model = false;  ///< Either side is one.
  bool loopback = false;
  std::string memory;
  Workload workload;
  std::vector<Result> results;  ///< A server has none.
  Verdict verdict;
};

// The text comes in pieces, so that a sweep shows each size as it ends.
std::string title(const Report& report);
std::string heading(const Report& report);  ///< The title and the table's head.
std::string table_row(const Result& result);
std::string conclusion(const Report& report);

void print_json_report(const Report& report);

}  // namespace barehca::cli::bench
