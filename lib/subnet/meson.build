subnet_lib = static_library('subnet',
  'addresses.cpp', 'arp_channel.cpp', 'c_api.cpp', 'groups.cpp', 'ip_port.cpp', 'joined_group.cpp', 'local_port.cpp',
  'membership.cpp', 'neighbours.cpp', 'paths.cpp', 'port_calls.cpp', 'sa_client.cpp', 'subnet.cpp',
  dependencies: [verbs_dep, ipoib_dep],
  override_options: in_units,
)
subnet_dep = declare_dependency(link_with: subnet_lib, dependencies: [verbs_dep, ipoib_dep])
library_parts += subnet_lib
