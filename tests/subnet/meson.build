test('subnet',
  executable('subnet_test',
    'administrator_test.cpp', 'c_api_test.cpp', 'format_test.cpp', 'ip_test.cpp', 'keys_test.cpp',
    'membership_test.cpp', 'path_test.cpp', 'service_test.cpp', 'switch_test.cpp',
    dependencies: [barehca_internal_dep, gtest_dep, dependency('libibmad')],
    override_options: test_options,
  ),
  protocol: 'gtest', suite: 'subnet', timeout: 900,
)
