# Written on the public C++ API alone. It takes libibverbs' header, and does not link with that library.
ibverbs_headers_dep = dependency('libibverbs').partial_dependency(compile_args: true, includes: true)

# What every drop-in needs a copy of.
ibverbs_support_dep = declare_dependency(
  link_with: static_library('ibverbs-support', 'address.cpp', 'boundary.cpp', 'readiness.cpp', 'threads.cpp',
    include_directories: project_includes,
    dependencies: ibverbs_headers_dep,
  ),
  include_directories: project_includes,
  dependencies: [barehca_dep, ibverbs_headers_dep, threads_dep],
)

ibverbs_drop_in = shared_library('barehca-ibverbs',
  'address_handle.cpp', 'card.cpp', 'data_path.cpp', 'device.cpp', 'events.cpp', 'group_lock.cpp', 'mailbox.cpp',
  'memory.cpp', 'port.cpp', 'qp_attributes.cpp', 'queue_pair.cpp', 'queues.cpp', 'shared.cpp', 'unsupported.cpp',
  dependencies: ibverbs_support_dep,
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
    '-Wl,-Bsymbolic-functions',  # its calls to itself must not reach the real library
    '-Wl,-z,nodelete',  # it has a thread
  ],
  link_depends: 'exports.map',
  install: true,
  install_rpath: '$ORIGIN',
)
