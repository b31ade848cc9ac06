model_core_lib = static_library('model_core',
  'cable.cpp', 'card.cpp', 'command_faults.cpp', 'config_space.cpp', 'firmware_clock.cpp', 'rules.cpp', 'world.cpp',
  dependencies: wire_dep,
  override_options: in_units,
)
model_core_dep = declare_dependency(link_with: model_core_lib, dependencies: wire_dep)
