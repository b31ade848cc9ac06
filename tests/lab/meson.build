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

mixed_test = executable('lab-mixed-test', 'pair/barehca_side.cpp', 'pair/mixed_test.cpp',
  dependencies: [barehca_dep, linux_side_dep],
  override_options: test_options,
)
vfio_test = executable('lab-vfio-test', 'vfio_test.cpp',
  include_directories: project_includes,
  dependencies: [barehca_dep, gtest_dep],
  override_options: test_options,
)

test('lab-iommu',
  executable('lab-iommu-test', 'iommu_test.cpp', dependencies: [lab_dep, gtest_dep], override_options: test_options),
  protocol: 'gtest',
  suite: 'unit',
  timeout: 120,
)

lab_suites += {
  'conformance': [model_profiles, [conformance_exe]],
  'linux': [['sinai', 'arbel', 'tavor', 'cx2,cx3'], [linux_qp_test]],
  'mixed': [['sinai', 'arbel', 'cx3,sinai', 'sinai,cx3'], [barehca_exe, drop_ins, mixed_test]],
  'no_iommu': [['sinai'], [barehca_exe]],
  'pyverbs': [model_profiles, []],
  'vfio': [['sinai', 'arbel', 'cx3'], [barehca_exe, vfio_test]],
}

lab_test_options = {
  'env': {'LAB_BUILD': meson.project_build_root()},
  'protocol': 'tap',
  'suite': 'lab',
  'timeout': 1600,
}

test('lab-launcher', find_program('launcher.sh'), depends: lab_server, kwargs: lab_test_options)

foreach suite, plan : lab_suites
  foreach profile : plan[0]
    test(f'lab-@suite@-@profile@', find_program('run'),
      args: [suite, profile],
      depends: [lab_server, plan[1]],
      kwargs: lab_test_options,
    )
  endforeach
endforeach
