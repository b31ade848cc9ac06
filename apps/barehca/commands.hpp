// Each of these adds one subcommand, and is defined beside the code that runs it.
#pragma once

#include "apps/barehca/command.hpp"

namespace barehca::cli {

void declare_list(Command& program);
void declare_doctor(Command& program);
void declare_bind(Command& program);
void declare_unbind(Command& program);
void declare_selftest(Command& program);
void declare_info(Command& program);
void declare_top(Command& program);
void declare_fabric(Command& program);
void declare_bench(Command& program);
void declare_run(Command& program);

/// `barehca` itself, with all of them.
Command declare_program();

struct DeviceChoice;

/// -d, --trace, --no-subnet-manager and --capture.
void add_device_options(Command& command, DeviceChoice& choice);

}  // namespace barehca::cli
