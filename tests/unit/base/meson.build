test('base',
  executable('base_test', 'field_test.cpp', dependencies: [base_dep, gtest_dep], override_options: test_options),
  protocol: 'gtest', suite: 'unit',
)
