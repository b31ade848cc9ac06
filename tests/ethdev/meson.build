ethdev_far_ends = []
if ethdev_plugin.length() == 0
  subdir_done()
endif

ipoib_host_dep = declare_dependency(
  link_with: static_library('ipoib-host', 'host.cpp', dependencies: base_dep, override_options: test_options),
  dependencies: [barehca_dep, ipoib_dep],
)
dpdk_port_dep = declare_dependency(
  link_with: static_library('dpdk-port', 'dpdk_port.cpp',
    cpp_args: '-DBAREHCA_PLUGIN="@0@"'.format(ethdev_plugin[0].full_path()),
    dependencies: [base_dep, dpdk_dep],
    override_options: test_options,
  ),
  dependencies: [ipoib_host_dep, dpdk_dep],
)

ethdev_test = executable('ethdev-test', 'address_test.cpp', 'control_test.cpp', 'fixture.cpp', 'traffic_test.cpp',
  cpp_args: '-DALLOW_EXPERIMENTAL_API',
  dependencies: [dpdk_port_dep, dependency('gtest')],
  override_options: test_options,
)

# What does not depend on the card runs on one profile.
traffic = '--gtest_filter=Transmit.*:Receive.*:Stopped.*:ZeroCopy.*:Control.*:Multicast.TheListChooses*'
foreach profile, filter : {'sinai': [], 'cx3': [traffic], 'tavor': [traffic]}
  test(f'ethdev-@profile@', ethdev_test,
    args: [profile, filter],
    depends: ethdev_plugin,
    protocol: 'gtest',
    suite: 'ethdev',
    timeout: 1200,
  )
endforeach

ethdev_far_ends = [executable('ethdev-far-ends', 'far_ends.cpp',
  dependencies: ipoib_host_dep,
  override_options: test_options,
)]
foreach profile : ['sinai', 'cx3']
  test(f'ethdev-programs-@profile@', find_program('run'),
    args: ['programs', profile],
    env: {'BAREHCA_BUILD': meson.project_build_root()},
    depends: [ethdev_plugin, ethdev_far_ends, barehca_exe, ibverbs_drop_in, rdmacm_drop_in, umad_drop_in],
    protocol: 'tap',
    suite: 'outside',
    timeout: 1200,
  )
endforeach

lab_suites += {'ethdev': [['cx3,sinai'], [ethdev_plugin, ethdev_far_ends]]}
