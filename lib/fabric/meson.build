fabric_lib = static_library('fabric',
  'link_manager.cpp',
  'managed_port.cpp',
  'messenger.cpp',
  'port_manager.cpp',
  'subnet_manager.cpp',
  'switch_manager.cpp',
  'switch_tables.cpp',
  dependencies: agent_dep,
)
fabric_dep = declare_dependency(link_with: fabric_lib, dependencies: agent_dep)
