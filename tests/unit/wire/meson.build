test('packet',
  executable('packet_test', 'packet_test.cpp', dependencies: [wire_dep, gtest_dep], override_options: test_options),
  protocol: 'gtest', suite: 'unit', timeout: 300,
)
