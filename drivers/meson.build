subdir('common')
subdir('mthca')
subdir('mlx4')

drivers_deps = [mthca_dep, mlx4_dep, model_embedded_dep, provider_dep, memory_dep]
drivers_lib = static_library('drivers', 'card_table.cpp', 'catalog.cpp', 'host_cards.cpp',
  dependencies: drivers_deps,
  override_options: in_units,
)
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

# Joined by ar, since Meson 1.0 names one object too many when a target's last unity file is full.
internal_archives = library_parts + [
  agent_lib, base_lib, common_lib, drivers_lib, eal_lib, fabric_lib, inspect_socket_lib, inspect_telemetry_lib,
  ipoib_lib, memory_lib, mlx4_lib, model_core_lib, model_embedded_lib, model_fabric_lib, model_firmware_lib,
  model_lib, model_mlx4_lib, model_mthca_lib, model_transport_lib, mthca_lib, pci_lib, wire_lib,
]
barehca_archive = custom_target(input: internal_archives, output: 'libbarehca.a',
  command: [find_program('join-archives'), find_program('ar'), '@OUTPUT@', '@INPUT@'],
  install: true, install_dir: get_option('libdir'),
)

# Flags and not packages, so that a program which takes the shared library needs none of their .pc files.
archive_needs = ['-lfmt', '-lisal', '-lnuma', '-lpcap', '-lstdc++', '-lm', '-pthread']
import('pkgconfig').generate(barehca_lib,
  description: 'A poll-mode driver for InfiniBand adapters',
  libraries_private: archive_needs,
)

meson.override_dependency('barehca', barehca_dep, static: false)
meson.override_dependency('barehca',
  declare_dependency(link_with: barehca_archive, link_args: archive_needs, include_directories: public_includes),
  static: true,
)
