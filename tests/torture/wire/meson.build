testbed_lib = static_library('testbed', 'testbed.cpp',
  dependencies: barehca_internal_dep, override_options: test_options,
)
testbed_dep = declare_dependency(link_with: testbed_lib, dependencies: barehca_internal_dep)

test('torture-wire',
  executable('wire_torture', 'bad_wire_test.cpp', 'keys_test.cpp', 'own_memory_test.cpp', 'victim.cpp',
    link_with: conformance_support, dependencies: [testbed_dep, gtest_dep], override_options: test_options,
  ),
  protocol: 'gtest', suite: ['torture', 'model'], timeout: 900,
)

# Millions of messages are worth the optimiser.
stream_lib = static_library('stream', 'stream.cpp', dependencies: [testbed_dep, gtest_dep])

# It measures the heap, which a sanitizer replaces.
test('torture-soak',
  executable('soak_torture', 'soak_test.cpp', 'wraps_test.cpp',
    link_args: '-Wl,--wrap=_ZN7barehca6common10EventQueue7collectERNS_8provider9EventSinkE',
    link_with: [stream_lib, conformance_support], dependencies: [testbed_dep, gtest_dep],
    override_options: test_options,
  ),
  protocol: 'gtest', suite: ['torture', 'outside'], timeout: 900,
)
