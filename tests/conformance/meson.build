# Every test below runs on each of these. One of the suite's own tests fails if the library has more.
model_profiles = ['sinai', 'arbel', 'tavor', 'cx2', 'cx3']

# Filling and comparing megabytes is worth the optimiser.
conformance_support = static_library('conformance_support', 'harness.cpp', 'pair.cpp',
  include_directories: project_includes,
  dependencies: dependency('gtest'),
)

conformance_exe = executable('conformance',
  'c_api_test.cpp', 'cq_test.cpp', 'datagram_test.cpp', 'device_test.cpp', 'endpoint_test.cpp', 'main.cpp',
  'memory_test.cpp', 'migration_test.cpp', 'posting_test.cpp', 'query_test.cpp', 'sizes_test.cpp',
  'srq_test.cpp', 'state_test.cpp', 'transfer_test.cpp',
  'walk/connection.cpp', 'walk/reference.cpp', 'walk/walk_test.cpp',
  include_directories: project_includes,
  cpp_args: '-DTESTED_PROFILES="@0@"'.format(' '.join(model_profiles)),
  link_with: conformance_support,
  dependencies: [barehca_dep, dependency('gtest'), threads_dep],
  override_options: test_options,
)

foreach profile : model_profiles
  cabled = 'model:' + profile + ',cable=pair'
  foreach variant, arguments : {
    'vector': ['--device', cabled, '--peer', cabled],
    'scalar': ['--device', cabled, '--peer', cabled, '--scalar', '--seed', '2'],
    'old-firmware': ['--device', 'model:' + profile + ',firmware=old', '--seed', '3'],
  }
    test('conformance-@0@-@1@'.format(profile, variant), conformance_exe,
      args: arguments, protocol: 'gtest', timeout: 900,
      suite: variant == 'vector' ? 'conformance' : ['conformance', 'variants'],
    )
  endforeach
endforeach

# Tavor mode reaches its tables another way when no BAR shows the card's memory.
test('conformance-tavor-hidden-memory', conformance_exe,
  args: ['--device', 'model:tavor,ddr=hidden'], protocol: 'gtest', suite: ['conformance', 'variants'], timeout: 900,
)

# Whole programs, each with what it prints.
examples = meson.project_source_root() / 'docs/examples'
foreach name, program : {
  'example-write': [examples / 'write.cpp', 'written'],
  'example-bursts': [examples / 'bursts.cpp', 'received'],
  'example-sleep': [examples / 'sleep.cpp', 'awake'],
  'example-write-c': [examples / 'write.c', 'written'],
  'older-program': ['older_program.c', 'still works'],
}
  exe = executable(name, program[0], dependencies: barehca_dep)
  foreach profile : model_profiles
    test(f'@name@-@profile@', find_program('prints'),
      args: [program[1], exe, 'model:' + profile], suite: 'conformance', timeout: 120,
    )
  endforeach
endforeach

test('manual', find_program('check-manual'), args: meson.project_source_root() / 'docs', suite: 'conformance')
