# Only the EAL is linked, and DPDK's compiler flags reach only the file that calls it.
command_eal_lib = static_library('command_eal', 'eal.cpp',
  dependencies: [
    base_dep,
    dpdk_dep.partial_dependency(compile_args: true, includes: true),
    meson.get_compiler('cpp').find_library('rte_eal'),
  ],
)

command_deps = [barehca_dep, base_dep, model_embedded_dep, dependency('CLI11'), dependency('nlohmann_json')]

# Parsing and printing are heavy templates that gain nothing from the optimiser.
command_lib = static_library('command',
  'bench.cpp',
  'bench/protocol.cpp',
  'bench/report.cpp',
  'bench_options.cpp',
  'command_line.cpp',
  'commands.cpp',
  'info.cpp',
  'list.cpp',
  'output.cpp',
  'run.cpp',
  'run/environment.cpp',
  'run/supervisor.cpp',
  'run_options.cpp',
  dependencies: command_deps,
  override_options: ['optimization=0'],
)

bench_lib = static_library('bench',
  'bench/connection.cpp',
  'bench/measure.cpp',
  'bench/memory.cpp',
  'bench/pattern.cpp',
  'bench/requester.cpp',
  'bench/responder.cpp',
  'bench/side.cpp',
  'command.cpp',
  'devices.cpp',
  'quantity.cpp',
  'waiting.cpp',
  dependencies: command_deps,
)

command_dep = declare_dependency(link_with: [command_lib, bench_lib, command_eal_lib], dependencies: command_deps)
command_main = files('main.cpp')

barehca_exe = executable('barehca', command_main, dependencies: command_dep, install: true)
