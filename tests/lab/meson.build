subdir('platform')

linux_side_dep = declare_dependency(
  link_with: static_library('linux-side', 'pair/linux_queue.cpp', 'pair/linux_side.cpp',
    dependencies: [base_dep, dependency('libibverbs')],
    override_options: test_options,
  ),
  dependencies: [base_dep, dependency('libibverbs'), gtest_dep],
)
linux_qp_test = executable('lab-linux-qp-test', 'pair/linux_qp_test.cpp',
  dependencies: linux_side_dep,
  override_options: test_options,
)

lab_profiles = ['sinai', 'arbel']

# Each suite that runs on every profile, with what its guest needs built.
lab_suites = {
  'conformance': [conformance_exe],
  'linux': [linux_qp_test],
  'pyverbs': [],
}

foreach suite, programs : lab_suites
  foreach profile : lab_profiles
    test(f'lab-@suite@-@profile@', find_program('run'),
      args: [suite, profile],
      env: {'LAB_BUILD': meson.project_build_root()},
      depends: [lab_server, programs],
      protocol: 'tap',
      suite: 'lab',
      timeout: 1600,
    )
  endforeach
endforeach
