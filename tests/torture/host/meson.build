torture_host = executable('torture-host',
  'bench.cpp', 'heap.cpp', 'tap.cpp', 'tour.cpp', 'tour_services.cpp',
  'answers_test.cpp', 'completions_test.cpp', 'death_test.cpp', 'events_test.cpp', 'exhaustion_test.cpp',
  'memory_test.cpp', 'start_test.cpp', 'sweep_test.cpp',
  dependencies: [barehca_internal_dep, inspect_socket_dep, gtest_dep],
  override_options: test_options,
)

# Those on stepped models have one thread, which the suite 'driver' tells TSan.
foreach profile : model_profiles
  test(f'torture-host-@profile@', torture_host,
    args: f'--gtest_filter=*/@profile@-*InRealTime*', protocol: 'gtest', suite: ['torture', 'driver'], timeout: 900,
  )
endforeach

test('torture-host-in-real-time', torture_host,
  args: '--gtest_filter=*InRealTime*', protocol: 'gtest', suite: 'torture', timeout: 900,
)

subdir('lab')
