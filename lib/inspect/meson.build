# Both ends of the socket. The library takes the publisher from it, and the command the reader.
inspect_socket_lib = static_library('inspect_socket', 'address.cpp', 'publisher.cpp', 'reader.cpp',
  dependencies: base_dep,
  override_options: in_units,
)
inspect_socket_dep = declare_dependency(link_with: inspect_socket_lib, dependencies: base_dep)

# Only DPDK's headers are used, and only by this one file: they come with a -march and a forced include.
inspect_telemetry_lib = static_library('inspect_telemetry', 'telemetry.cpp',
  dependencies: [base_dep, dpdk_dep.partial_dependency(compile_args: true, includes: true)],
)

library_parts += static_library('inspect', 'raw_completion.cpp', 'service.cpp', 'snapshot.cpp',
  link_with: inspect_telemetry_lib,
  dependencies: [verbs_dep, inspect_socket_dep],
  override_options: in_units,
)
