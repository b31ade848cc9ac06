#pragma once

#include <optional>

#include "apps/barehca/bench/connection.hpp"
#include "apps/barehca/bench/workload.hpp"
#include "apps/barehca/devices.hpp"

namespace barehca::cli {

struct BenchOptions {
  DeviceChoice device;
  u8 port = 1;
  std::optional<std::string> peer;
  std::optional<bench::TcpAddress> connect;
  std::optional<bench::TcpAddress> listen;
  bench::Workload workload;
  std::optional<u32> size;
  std::optional<u64> iterations;
  bool sweep = false;
  Seconds timeout{60};
  bool eal = true;
  std::vector<std::string> eal_arguments;
  bool json = false;
};

void run_bench(const BenchOptions& options);

}  // namespace barehca::cli
