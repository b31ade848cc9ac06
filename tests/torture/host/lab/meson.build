torture_guest = executable('torture-guest', 'host_test.cpp', 'kill_test.cpp', 'worker.cpp',
  include_directories: project_includes,
  dependencies: [barehca_dep, dpdk_dep, gtest_dep],
  override_options: test_options,
)

test('lab-killed', find_program('run'),
  env: {'LAB_BUILD': meson.project_build_root()},
  depends: [lab_server, torture_guest, barehca_exe],
  protocol: 'tap',
  suite: ['lab', 'torture-full'],
  timeout: 1600,
)
