# It takes libibumad's header, and does not link with that library. Its card is the libibverbs drop-in's.
umad_headers_dep = dependency('libibumad').partial_dependency(compile_args: true, includes: true)

umad_drop_in = shared_library('barehca-umad',
  'card.cpp', 'describe.cpp', 'messages.cpp', 'ports.cpp',
  include_directories: project_includes,
  link_with: ibverbs_drop_in,
  dependencies: [barehca_dep, ibverbs_support_dep, umad_headers_dep],
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
    '-Wl,-Bsymbolic-functions',  # its calls to itself must not reach the real library
  ],
  link_depends: 'exports.map',
  install: true,
  install_rpath: '$ORIGIN',
)
