# Apart, because it is slow to optimise and gains nothing from it.
lab_options_lib = static_library('lab-options', 'options.cpp',
  include_directories: project_includes,
  dependencies: dependency('CLI11'),
  override_options: ['optimization=0'],
)

lab_lib = static_library('lab',
  'guest_ram.cpp',
  'iommu.cpp',
  'meter.cpp',
  'placement.cpp',
  'proxy.cpp',
  'qtest.cpp',
  'referee.cpp',
  'server.cpp',
  'slot.cpp',
  'system.cpp',
  dependencies: model_dep,
)
lab_dep = declare_dependency(link_with: lab_lib, dependencies: model_dep)

late_free = shared_module('late-free', 'late_free.c')

lab_server = executable('barehca-lab-server', 'main.cpp',
  link_with: lab_options_lib,
  link_depends: late_free,  # tools/lab asks only for the server
  dependencies: lab_dep,
)
