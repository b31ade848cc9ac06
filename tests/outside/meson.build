foreach suite : ['programs', 'pyverbs', 'rdmacm']
  foreach profile : ['sinai', 'cx3']
    test(f'outside-@suite@-@profile@', find_program('run'),
      args: [suite, profile],
      env: {'BAREHCA_BUILD': meson.project_build_root()},
      depends: [barehca_exe, drop_ins],
      protocol: 'tap',
      suite: 'outside',
      timeout: 1200,
    )
  endforeach
endforeach

ibverbs_test = executable('ibverbs-test', 'ibverbs/calls_test.cpp', 'ibverbs/promises_test.cpp',
  include_directories: project_includes,
  link_with: ibverbs_drop_in,
  dependencies: [ibverbs_headers_dep, gtest_dep],
  override_options: test_options,
)
rdmacm_test = executable('rdmacm-test',
  'rdmacm/addresses_test.cpp', 'rdmacm/connections_test.cpp', 'rdmacm/datagrams_test.cpp', 'rdmacm/depths_test.cpp',
  'rdmacm/fixture.cpp', 'rdmacm/processes_test.cpp',
  include_directories: project_includes,
  link_with: [ibverbs_drop_in, rdmacm_drop_in],
  dependencies: [rdmacm_headers_dep, gtest_dep],
  override_options: test_options,
)

foreach name, parts : {'ibverbs': [ibverbs_drop_in, ibverbs_test], 'rdmacm': [rdmacm_drop_in, rdmacm_test]}
  test(f'@name@-exports', find_program('exports'),
    args: [parts[0], dependency(f'lib@name@').get_variable('libdir') / f'lib@name@.so.1', parts[1]],
    suite: 'outside',
  )
endforeach

foreach profile : ['sinai', 'cx3']
  test(f'drop-in-@profile@', ibverbs_test,
    env: {'BAREHCA_DEVICE': f'model:@profile@'},
    protocol: 'gtest',
    suite: 'outside',
    timeout: 600,
  )
  test(f'rdmacm-drop-in-@profile@', barehca_exe,
    args: ['run', '--model', profile, '--ip', '10.0.0.1/24', '--', rdmacm_test],
    env: {'ASAN_OPTIONS': 'verify_asan_link_order=0'},
    depends: drop_ins,
    suite: 'outside',
    timeout: 600,
  )
endforeach

# With no fabric, as on a real card, loopback addresses stay within the process.
test('rdmacm-drop-in-alone', rdmacm_test,
  args: '--gtest_filter=-Processes.*',
  env: {'BAREHCA_DEVICE': 'model:arbel', 'BAREHCA_IP': '10.0.0.1/24'},
  protocol: 'gtest',
  suite: 'outside',
  timeout: 600,
)

# For the lab's mckey.
gated_sleep = shared_module('gated-sleep', 'gated_sleep.c', override_options: ['b_sanitize=none'])
lab_suites += {'rdmacm': [['sinai,cx3'], [barehca_exe, drop_ins, gated_sleep]]}
