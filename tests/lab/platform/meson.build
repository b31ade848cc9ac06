platform_test = executable('lab-platform-test', 'numa_test.cpp', 'other_user_test.cpp', 'vfio_test.cpp',
  dependencies: [barehca_internal_dep, dpdk_dep, gtest_dep, inspect_socket_dep],
  override_options: test_options,
)

# What it shows does not depend on the card, so one boot is enough.
lab_suites += {'platform': [['sinai,arbel'], [barehca_exe, platform_test]]}
