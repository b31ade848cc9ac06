test('driver',
  executable('driver_test', 'allocators_test.cpp', 'bring_up_test.cpp', 'connectx_test.cpp',
    'event_queue_test.cpp', 'table_plan_test.cpp',
    dependencies: [barehca_internal_dep, gtest_dep], override_options: test_options),
  protocol: 'gtest', suite: 'driver', timeout: 900,
)

subdir('rings')
