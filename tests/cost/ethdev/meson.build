if ethdev_plugin.length() == 0
  subdir_done()
endif

# Optimised, since DPDK's inline burst calls are part of what is counted.
ethdev_cost = executable('ethdev-cost', 'bursts.cpp',
  link_with: static_library('ethdev-cost-report', 'main.cpp', '../harness/callgrind_run.cpp', '../harness/support.cpp',
    dependencies: [base_dep, dependency('nlohmann_json')],
    override_options: test_options,
  ),
  dependencies: dpdk_port_dep,
  override_options: 'optimization=2',
)
test('cost-ethdev', ethdev_cost, args: '--check', depends: ethdev_plugin, protocol: 'tap', suite: 'cost', timeout: 1800)
