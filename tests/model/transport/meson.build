transport_test_deps = [model_transport_dep, gtest_dep]
fake_fabric_lib = static_library('fake_fabric', 'fabric.cpp', 'fake_card.cpp',
  dependencies: transport_test_deps, override_options: test_options,
)

test('model-transport',
  executable('model_transport_test',
    'management_test.cpp', 'rc_test.cpp', 'recovery_test.cpp', 'state_test.cpp', 'unreliable_test.cpp',
    link_with: fake_fabric_lib, dependencies: transport_test_deps, override_options: test_options,
  ),
  protocol: 'gtest', suite: 'model', timeout: 900,
)

test('tshark',
  executable('tshark_test', 'tshark_test.cpp',
    link_with: fake_fabric_lib, dependencies: transport_test_deps, override_options: test_options,
  ),
  protocol: 'gtest', suite: 'outside', timeout: 600,
)
