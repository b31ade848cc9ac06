test('agent',
  executable('agent_test',
    'agent_test.cpp', 'directed_route_test.cpp', 'layout_test.cpp', 'subnet_manager_test.cpp',
    dependencies: [barehca_internal_dep, gtest_dep, dependency('libibmad')],
    override_options: test_options,
  ),
  protocol: 'gtest', suite: 'unit', timeout: 300,
)
