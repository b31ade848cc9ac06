subdir('core')
subdir('transport')
subdir('mthca')

model_lib = static_library('model', 'catalog.cpp', dependencies: model_mthca_dep)
model_dep = declare_dependency(link_with: model_lib, dependencies: model_mthca_dep)

subdir('embedded')
