subdir('core')
subdir('transport')
subdir('firmware')
subdir('mthca')
subdir('mlx4')

model_lib = static_library('model', 'catalog.cpp', dependencies: [model_mthca_dep, model_mlx4_dep])
model_dep = declare_dependency(link_with: model_lib, dependencies: [model_mthca_dep, model_mlx4_dep])

subdir('fabric')
subdir('embedded')
