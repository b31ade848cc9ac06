subdir('common')
subdir('mthca')
subdir('mlx4')

drivers_deps = [mthca_dep, mlx4_dep, model_embedded_dep, provider_dep, memory_dep]
drivers_lib = static_library('drivers', 'card_table.cpp', 'catalog.cpp', 'host_cards.cpp', dependencies: drivers_deps)
drivers_dep = declare_dependency(link_with: drivers_lib, dependencies: drivers_deps)

# The whole library with nothing hidden, for tests that reach inside it.
barehca_internal_dep = declare_dependency(link_with: library_parts, dependencies: [verbs_dep, drivers_dep])

barehca_lib = shared_library('barehca',
  link_whole: [library_parts, base_lib],
  dependencies: barehca_internal_dep,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  link_depends: 'exports.map',
  version: meson.project_version(),
  soversion: '0',
  install: true,
)
barehca_dep = declare_dependency(link_with: barehca_lib, include_directories: public_includes)

import('pkgconfig').generate(barehca_lib, description: 'A poll-mode driver for InfiniBand adapters')
