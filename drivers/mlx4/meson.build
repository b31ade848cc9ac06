mlx4_ring_sources = files('paths.cpp')

mlx4_lib = static_library('mlx4',
  'bring_up.cpp',
  'card_limits.cpp',
  'completion_queue.cpp',
  'family.cpp',
  'geometry.cpp',
  'hca.cpp',
  'queue_pair.cpp',
  'ring_memory.cpp',
  'table_plan.cpp',
  mlx4_ring_sources,
  cpp_args: data_path_args,
  override_options: data_path_options,
  dependencies: common_dep,
)
mlx4_dep = declare_dependency(link_with: mlx4_lib, dependencies: common_dep)
