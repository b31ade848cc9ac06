# Apart, because it is slow to optimise and gains nothing from it.
lab_options_lib = static_library('lab-options', 'options.cpp',
  include_directories: project_includes,
  dependencies: dependency('CLI11'),
  override_options: ['optimization=0'],
)

lab_lib = static_library('lab',
  'guest_ram.cpp',
  'iommu.cpp',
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

lab_server = executable('barehca-lab-server', 'main.cpp', link_with: lab_options_lib, dependencies: lab_dep)
