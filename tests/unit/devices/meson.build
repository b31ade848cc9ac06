test('embedded',
  executable('embedded_test', 'embedded_test.cpp',
    dependencies: [model_embedded_dep, memory_dep, gtest_dep], override_options: test_options),
  protocol: 'gtest', suite: 'unit', timeout: 600,
)

test('catalog',
  executable('catalog_test', 'catalog_test.cpp', dependencies: [drivers_dep, gtest_dep], override_options: test_options),
  protocol: 'gtest', suite: 'unit', timeout: 300,
)
