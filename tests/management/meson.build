ibmad_dep = dependency('libibmad')

test('management',
  executable('management-test', 'channel_test.cpp', 'rmpp_test.cpp', 'transfer_test.cpp',
    dependencies: [barehca_internal_dep, gtest_dep, ibmad_dep],
    override_options: test_options,
  ),
  protocol: 'gtest', suite: 'unit', timeout: 300,
)

test('fabric-discovery',
  executable('discovery-test', 'discovery_test.cpp', dependencies: [command_dep, gtest_dep], override_options: test_options),
  protocol: 'gtest', suite: 'cli', timeout: 300,
)

test('umad-exports', find_program('exports'),
  args: [umad_drop_in, dependency('libibumad').get_variable('libdir') / 'libibumad.so.3'],
  suite: 'outside',
)

umad_test = executable('umad-test', 'drop_in_test.cpp',
  link_with: [umad_drop_in, ibverbs_drop_in],
  dependencies: [dependency('libibumad'), ibmad_dep, ibverbs_headers_dep, gtest_dep],
  override_options: test_options,
)
foreach profile : ['sinai', 'cx3']
  test(f'umad-drop-in-@profile@', umad_test,
    env: {'BAREHCA_DEVICE': f'model:@profile@'},
    protocol: 'gtest', suite: 'outside', timeout: 600,
  )
endforeach

subnet_client_exe = executable('subnet-client', 'subnet_client.cpp', dependencies: barehca_dep, override_options: test_options)
test('outside-management', find_program('../outside/run'),
  args: ['management', 'sinai'],
  env: {'BAREHCA_BUILD': meson.project_build_root()},
  depends: [barehca_exe, drop_ins, subnet_client_exe],
  protocol: 'tap', suite: 'outside', timeout: 1200,
)

lab_suites += {'management': [['sinai,cx3'], [barehca_exe, drop_ins]]}
