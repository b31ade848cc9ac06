model_firmware_lib = static_library('model_firmware',
  'command.cpp',
  'command_register.cpp',
  'context_memory.cpp',
  'icm_map.cpp',
  'lent_pages.cpp',
  'multicast_table.cpp',
  'object_table.cpp',
  dependencies: model_transport_dep,
  override_options: in_units,
)
model_firmware_dep = declare_dependency(link_with: model_firmware_lib, dependencies: model_transport_dep)
