ipoib_lib = static_library('ipoib', 'arp.cpp', 'groups.cpp',
  dependencies: base_dep,
  override_options: in_units,
)
ipoib_dep = declare_dependency(link_with: ipoib_lib, dependencies: base_dep)
