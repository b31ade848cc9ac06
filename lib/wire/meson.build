wire_deps = [base_dep, dependency('libisal'), dependency('libpcap')]
wire_lib = static_library('wire',
  'capture_file.cpp', 'crc.cpp', 'packet.cpp',
  dependencies: wire_deps,
  override_options: in_units,
)
wire_dep = declare_dependency(link_with: wire_lib, dependencies: wire_deps)
