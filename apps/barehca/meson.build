# Only the EAL is linked, and DPDK's compiler flags reach only the file that calls it.
command_eal_lib = static_library('command_eal', 'eal.cpp',
  dependencies: [
    base_dep,
    dpdk_dep.partial_dependency(compile_args: true, includes: true),
    meson.get_compiler('cpp').find_library('rte_eal'),
  ],
)

command_deps = [
  barehca_dep, base_dep, inspect_socket_dep, model_embedded_dep, pci_dep,
  dependency('CLI11'), dependency('nlohmann_json'),
]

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
  'selftest.cpp',
  'selftest/comparison.cpp',
  'selftest/report.cpp',
  'selftest/rig.cpp',
  'selftest/trace.cpp',
  'selftest/traffic.cpp',
  'selftest/trial.cpp',
  'setup/apart.cpp',
  'setup/bind.cpp',
  'setup/binding.cpp',
  'setup/cards.cpp',
  'setup/checks.cpp',
  'setup/doctor.cpp',
  'top.cpp',
  'top/holders.cpp',
  'top/screen.cpp',
  dependencies: command_deps,
  override_options: ['optimization=0'],
)

command_fabric_lib = static_library('command_fabric',
  'fabric.cpp',
  'fabric/discovery.cpp',
  'fabric/prober.cpp',
  'fabric/report.cpp',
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

command_dep = declare_dependency(
  link_with: [command_lib, command_fabric_lib, bench_lib, command_eal_lib],
  dependencies: command_deps,
)
command_main = files('main.cpp')

barehca_exe = executable('barehca', command_main,
  dependencies: command_dep,
  install: true,
  install_rpath: '$ORIGIN/..' / get_option('libdir'),  # so that any prefix works, with no ldconfig
)

# The manual page and bash completion are made from the declarations that the command parses by.
if meson.can_run_host_binaries()
  manual_exe = executable('barehca-manual', 'manual/completion.cpp', 'manual/main.cpp', 'manual/page.cpp',
    dependencies: command_dep,
    override_options: ['optimization=0'],
  )
  manual_page = custom_target(output: 'barehca.1', command: [manual_exe, 'page'], capture: true,
    install: true, install_dir: get_option('mandir') / 'man1', install_tag: 'man',
  )
  bash_completion = custom_target(output: 'barehca.bash', command: [manual_exe, 'completion'], capture: true,
    install: true, install_dir: get_option('datadir') / 'bash-completion/completions', install_tag: 'runtime',
  )
endif
