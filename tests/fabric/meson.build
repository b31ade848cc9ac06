crew_lib = static_library('crew', 'peers/crew.cpp', dependencies: base_dep)
fabric_scenarios_exe = executable('fabric-scenarios', 'peers/scenarios.cpp',
  link_with: crew_lib,
  dependencies: barehca_internal_dep,
)
fabric_test_exe = executable('fabric_test', 'hub_test.cpp', 'main.cpp', 'manager_test.cpp', 'switch_test.cpp',
  dependencies: [barehca_internal_dep, gtest_dep, dependency('libibmad')],
  override_options: test_options,
)

foreach profile : model_profiles
  test('fabric-' + profile, fabric_test_exe, args: profile, protocol: 'gtest', suite: 'fabric', timeout: 900)
endforeach

# These preload the drop-in into the system's programs, so they belong with the other outside tests.
# The traffic's 32 polling processes would starve any test beside them.
run_arguments = [barehca_exe, fabric_scenarios_exe, ibverbs_drop_in, rdmacm_drop_in, umad_drop_in]
foreach profile : ['sinai', 'cx3']
  test('fabric-traffic-' + profile, find_program('traffic.sh'),
    args: run_arguments, env: {'PROFILE': profile},
    protocol: 'tap', suite: 'outside', timeout: 900, is_parallel: false,
  )
endforeach
test('command-run', find_program('run.sh'),
  args: run_arguments, env: {'PROFILE': model_profiles[0]},
  protocol: 'tap', suite: 'outside', timeout: 900,
)
