test('bench',
  executable('bench_test', 'bench_test.cpp', 'quantity_test.cpp',
    dependencies: [command_dep, gtest_dep],
    override_options: test_options,
  ),
  protocol: 'gtest', suite: 'cli', timeout: 600,
)

test('operation',
  executable('operation_test', 'binding_test.cpp', 'doctor_test.cpp', 'publisher_test.cpp', 'top_test.cpp',
    dependencies: [command_dep, gtest_dep],
    override_options: test_options,
  ),
  protocol: 'gtest', suite: 'cli', timeout: 600,
)

test('telemetry',
  executable('telemetry_test', 'telemetry_test.cpp',
    dependencies: [barehca_dep, base_dep, dpdk_dep, gtest_dep, dependency('nlohmann_json')],
    override_options: test_options,
  ),
  protocol: 'gtest', suite: 'cli', timeout: 600,
)

# The command, but its cards reach a copy of each buffer and never the buffer itself.
astray_exe = executable('barehca-astray', command_main, 'astray.cpp',
  dependencies: command_dep,
  link_args: '-Wl,--wrap=_ZN7barehca16ProtectionDomain15register_memoryEPKvmNS_6AccessESt8optionalImE',
  override_options: test_options,
)

foreach name : ['usage', 'transfers', 'process', 'server', 'selftest', 'top']
  test('command-' + name, find_program(name + '.sh'),
    args: [barehca_exe, astray_exe],
    protocol: 'tap', suite: 'cli', timeout: 900,
  )
endforeach

if meson.can_run_host_binaries()
  test('command-manual', find_program('manual.sh'),
    args: [barehca_exe, manual_page, bash_completion],
    protocol: 'tap', suite: 'cli', timeout: 900,
  )
endif
