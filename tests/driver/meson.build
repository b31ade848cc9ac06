test('driver',
  executable('driver_test', 'allocators_test.cpp', 'bring_up_test.cpp', 'connectx_test.cpp',
    'event_queue_test.cpp', 'table_plan_test.cpp',
    dependencies: [barehca_internal_dep, gtest_dep], override_options: test_options),
  protocol: 'gtest', suite: 'driver', timeout: 900,
)

# The rings are built again, with barriers that report to the test.
test('mthca_rings',
  executable('mthca_rings_test', 'mthca_rings_test.cpp', mthca_ring_sources, common_ring_sources,
    cpp_args: '-DBAREHCA_OBSERVE_BARRIERS', dependencies: [base_dep, gtest_dep], override_options: test_options),
  protocol: 'gtest', suite: 'driver', timeout: 300,
)
