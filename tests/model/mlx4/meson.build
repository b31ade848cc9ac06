test('model-mlx4',
  executable('model_mlx4_test',
    'bring_up_test.cpp', 'command_rules_test.cpp', 'hostile_test.cpp', 'queues.cpp', 'rule_table_test.cpp',
    'script.cpp', 'traffic_test.cpp', 'work_rules_test.cpp',
    cpp_args: '-DMODEL_MANUAL="@0@"'.format(meson.project_source_root() / 'docs/model-connectx.md'),
    dependencies: [model_dep, gtest_dep], override_options: test_options,
  ),
  protocol: 'gtest', suite: 'model', timeout: 900,
)
