# The data path's unit tests, built for aarch64. qemu-user keeps the host's memory order, so they show that each
# barrier is in its place, and check-barriers that each is the right instruction.

# Through env, so that a machine without the cross compiler can still configure.
cross_compiler = ['env', 'aarch64-linux-gnu-g++']
googletest = '/usr/src/googletest/googletest'
cross_flags = [
  '-std=c++20', '-I', meson.project_source_root(), '-I', meson.project_source_root() / 'include',
  '-isystem', googletest / 'include',
]
as_released = ['-O2', '-DNDEBUG', data_path_args]

cross_units = {
  'common': [common_ring_sources, as_released + observe_barriers],
  'mthca': [mthca_ring_sources, as_released + observe_barriers],
  'mlx4': [mlx4_ring_sources, as_released + observe_barriers],
  'barriers': [files('barriers.cpp'), as_released],
  'tests': [ring_test_sources, observe_barriers],
}
cross_objects = {}
cross_linked = []
foreach name, unit : cross_units
  object = custom_target(input: unit[0], output: name + '.o', depfile: name + '.d',
    command: [compile_unit, '@OUTPUT@', '@DEPFILE@', '@INPUT@', '--', cross_compiler, cross_flags, unit[1]],
  )
  cross_objects += {name: object}
  cross_linked += object
endforeach

# Its sources are no inputs, since they may be installed after Meson has run.
cross_linked += custom_target(output: 'googletest.o',
  command: [
    cross_compiler, cross_flags, '-I', googletest, '-include', 'src/gtest_main.cc', '-c', googletest / 'src/gtest-all.cc',
    '-o', '@OUTPUT@',
  ],
)

test('aarch64-rings', find_program('env'),
  args: [
    'qemu-aarch64', '-L', '/usr/aarch64-linux-gnu',
    custom_target(input: cross_linked, output: 'rings_test', command: [cross_compiler, '@INPUT@', '-o', '@OUTPUT@']),
  ],
  protocol: 'gtest', suite: ['torture', 'outside'], timeout: 900,
)

test('aarch64-barriers', find_program('check-barriers'),
  args: [cross_objects['barriers'], cross_objects['mthca'], cross_objects['mlx4']],
  suite: ['torture', 'outside'], timeout: 300,
)
