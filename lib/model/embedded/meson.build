model_embedded_lib = static_library('model_embedded',
  'control.cpp',
  'doorbell_page.cpp',
  'function.cpp',
  'iommu.cpp',
  'open.cpp',
  'options.cpp',
  'rig.cpp',
  'runner.cpp',
  'socket.cpp',
  'vfio_config.cpp',
  dependencies: [model_dep, pci_dep],
)
model_embedded_dep = declare_dependency(link_with: model_embedded_lib, dependencies: [model_dep, pci_dep])
