if not is_variable('drivers_dep')
  subdir_done()
endif

test('devices',
  executable('devices_test', 'catalog_test.cpp', 'embedded_test.cpp',
    dependencies: [drivers_dep, gtest_dep], override_options: test_options),
  protocol: 'gtest', suite: 'unit', timeout: 600,
)
