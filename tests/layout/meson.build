# Each family's file has its own meaning for the same short names.
test('layout',
  executable('layout_test', 'compare.cpp', 'mlx4_test.cpp', 'mthca_test.cpp', 'tavor_test.cpp',
    dependencies: [base_dep, gtest_dep], override_options: test_options + 'unity=off'),
  protocol: 'gtest', suite: 'driver',
)
