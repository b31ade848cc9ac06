test('bench',
  executable('bench_test', 'bench_test.cpp', 'quantity_test.cpp',
    dependencies: [command_dep, gtest_dep],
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

foreach name : ['usage', 'transfers', 'process', 'server']
  test('command-' + name, find_program(name + '.sh'),
    args: [barehca_exe, astray_exe],
    protocol: 'tap', suite: 'cli', timeout: 900,
  )
endforeach
