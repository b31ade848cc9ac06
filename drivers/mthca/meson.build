mthca_ring_sources = files('memfree/paths.cpp', 'tavor/paths.cpp')

mthca_lib = static_library('mthca',
  'card_limits.cpp',
  'family.cpp',
  'geometry.cpp',
  'memfree/bring_up.cpp',
  'memfree/doorbell_seat.cpp',
  'memfree/hca.cpp',
  'memfree/queues.cpp',
  'queue_pair.cpp',
  'ring_memory.cpp',
  'running.cpp',
  'table_plan.cpp',
  'tavor/address_pool.cpp',
  'tavor/hca.cpp',
  'tavor/queues.cpp',
  mthca_ring_sources,
  cpp_args: data_path_args,
  override_options: data_path_options,
  dependencies: common_dep,
)
mthca_dep = declare_dependency(link_with: mthca_lib, dependencies: common_dep)
