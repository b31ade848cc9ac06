verbs_lib = static_library('verbs',
  'checks.cpp', 'completion_queue.cpp', 'connect.cpp', 'describe.cpp', 'device.cpp', 'device_object.cpp',
  'endpoint.cpp', 'event_queue.cpp', 'internals.cpp', 'multicast.cpp', 'port.cpp', 'progress_loop.cpp',
  'protection_domain.cpp', 'qp_rules.cpp', 'queue_pair.cpp', 'resident/services.cpp', 'service_set.cpp',
  'shared_receive_queue.cpp', 'signal.cpp',
  cpp_args: '-DBAREHCA_VERSION="@0@"'.format(meson.project_version()),
  dependencies: [fabric_dep, pci_dep],
  override_options: in_units,
)
verbs_dep = declare_dependency(link_with: verbs_lib, dependencies: [fabric_dep, pci_dep])
