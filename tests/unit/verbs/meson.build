test('verbs',
  executable('verbs_test', 'arguments_test.cpp', 'event_queue_test.cpp', 'progress_test.cpp', 'qp_rules_test.cpp',
    dependencies: [barehca_internal_dep, gtest_dep],
    override_options: test_options,
  ),
  protocol: 'gtest', suite: 'unit', timeout: 300,
)

# Against the shared library, as a program is.
test('c_api',
  executable('c_api_test', 'c_control_test.cpp', 'c_data_test.cpp', 'c_program.c',
    c_args: '-pedantic',
    include_directories: project_includes,
    dependencies: [barehca_dep, gtest_dep],
    override_options: test_options,
  ),
  protocol: 'gtest', suite: 'unit', timeout: 300,
)
