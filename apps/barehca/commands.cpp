#include "apps/barehca/commands.hpp"

namespace barehca::cli {

Command declare_program() {
  Command program{
      .name = "barehca",
      .summary = "Set up, inspect and measure InfiniBand adapters, with no kernel RDMA stack",
      .note = "Each command has a --help of its own. The device model:sinai needs no card.",
      .examples = {"barehca bench write -d model:sinai --verify"},
  };
  declare_list(program);
  declare_doctor(program);
  declare_bind(program);
  declare_unbind(program);
  declare_selftest(program);
  declare_info(program);
  declare_top(program);
  declare_fabric(program);
  declare_bench(program);
  declare_run(program);
  return program;
}

}  // namespace barehca::cli
