test('layout',
  executable('layout_test', 'compare.cpp', 'mlx4_test.cpp', 'mthca_test.cpp', 'tavor_test.cpp',
    dependencies: [base_dep, gtest_dep], override_options: test_options),
  protocol: 'gtest', suite: 'driver',
)
