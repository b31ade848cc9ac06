test('model-core',
  executable('model_core_test', 'card_test.cpp', 'world_test.cpp',
    dependencies: [model_core_dep, gtest_dep], override_options: test_options,
  ),
  protocol: 'gtest', suite: 'model', timeout: 300,
)
