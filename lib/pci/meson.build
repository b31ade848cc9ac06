# Only DPDK's headers are used, and only by this one file: they come with a -march and a forced include.
dpdk_dep = dependency('libdpdk', include_type: 'system')
eal_lib = static_library('eal', 'eal.cpp',
  cpp_args: '-DALLOW_EXPERIMENTAL_API',
  dependencies: [base_dep, dpdk_dep.partial_dependency(compile_args: true, includes: true)],
)

pci_lib = static_library('pci',
  'address.cpp',
  'host.cpp',
  'iova_allocator.cpp',
  'thread.cpp',
  'vfio/attachment.cpp',
  'vfio/container.cpp',
  'vfio/diagnosis.cpp',
  'vfio/function.cpp',
  'vfio/info.cpp',
  'vfio/window.cpp',
  dependencies: base_dep,
  link_with: eal_lib,
  override_options: in_units,
)
pci_dep = declare_dependency(link_with: [pci_lib, eal_lib], dependencies: base_dep)
