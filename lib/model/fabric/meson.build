model_fabric_deps = [model_transport_dep, pci_dep]
model_fabric_lib = static_library('model_fabric',
  'admission.cpp',
  'hub.cpp',
  'membership.cpp',
  'shared/backplane.cpp',
  'shared/bell.cpp',
  'shared/forwarding.cpp',
  'shared/ring.cpp',
  'switch/agent.cpp',
  'switch/directed_route.cpp',
  'switch/performance.cpp',
  'switch/port_info.cpp',
  'switch/ports.cpp',
  'switch/switch.cpp',
  'uplink.cpp',
  dependencies: model_fabric_deps,
)
model_fabric_dep = declare_dependency(link_with: model_fabric_lib, dependencies: model_fabric_deps)
