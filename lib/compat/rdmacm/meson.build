# Written on the public C++ API and the libibverbs drop-in. It takes librdmacm's headers, and does not link with it.
rdmacm_headers_dep = dependency('librdmacm').partial_dependency(compile_args: true, includes: true)

rdmacm_drop_in = shared_library('barehca-rdmacm',
  'address_info.cpp', 'arrivals.cpp', 'bindings.cpp', 'channel.cpp', 'connecting.cpp', 'directory.cpp',
  'endpoints.cpp', 'events.cpp', 'host.cpp', 'id.cpp', 'listening.cpp', 'multicast.cpp', 'options.cpp', 'place.cpp',
  'qp_states.cpp', 'queues.cpp', 'resolving.cpp', 'route.cpp', 'watches.cpp', 'workers.cpp',
  link_with: ibverbs_drop_in,
  dependencies: [ibverbs_support_dep, rdmacm_headers_dep],
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
    '-Wl,-Bsymbolic-functions',  # its calls to itself must not reach the real library
    '-Wl,-z,nodelete',  # it has threads
  ],
  link_depends: 'exports.map',
  install: true,
  install_rpath: '$ORIGIN',
)
