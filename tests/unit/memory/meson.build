test('memory',
  executable('memory_test', 'dma_space_test.cpp', dependencies: [memory_dep, gtest_dep], override_options: test_options),
  protocol: 'gtest', suite: 'unit', timeout: 300,
)

test('memory-eal',
  executable('memory_eal_test', 'eal_test.cpp',
    dependencies: [memory_dep, dpdk_dep, gtest_dep], override_options: test_options),
  protocol: 'gtest', suite: 'unit', timeout: 300,
)
