fabric_profiles = ['sinai', 'arbel']

crew_dep = declare_dependency(
  link_with: static_library('crew', 'peers/crew.cpp', dependencies: [barehca_dep, base_dep]),
  dependencies: [barehca_dep, base_dep, threads_dep],
)
fabric_scenarios_exe = executable('fabric-scenarios', 'peers/scenarios.cpp', dependencies: crew_dep)
executable('fabric-speed', 'peers/speed.cpp', dependencies: crew_dep)
