agent_lib = static_library('agent',
  'agent.cpp', 'directed_route.cpp', 'local_queries.cpp', 'mad_queue.cpp', 'port_monitor.cpp', 'transactions.cpp',
  dependencies: [provider_dep, wire_dep],
  override_options: in_units,
)
agent_dep = declare_dependency(link_with: agent_lib, dependencies: [provider_dep, wire_dep])
