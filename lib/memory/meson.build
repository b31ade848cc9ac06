numa_dep = dependency('numa')

memory_lib = static_library('memory',
  'buddy.cpp',
  'dma_space.cpp',
  'mapping.cpp',
  'page_source.cpp',
  'pool.cpp',
  'user_memory.cpp',
  dependencies: [pci_dep, numa_dep],
  override_options: in_units,
)
memory_dep = declare_dependency(link_with: memory_lib, dependencies: [pci_dep, numa_dep])
