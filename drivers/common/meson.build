# The data path picks its own vector instructions; the compiler's guesses only add to them.
data_path_args = meson.get_compiler('cpp').get_supported_arguments('-fno-tree-vectorize')

# What is inlined into it must not depend on the files beside it.
data_path_options = ['unity=off']
# It unrolls its own loops too, so -O3 would only take longer to build.
if get_option('optimization') == '3'
  data_path_options += 'optimization=2'
endif

common_ring_sources = files(
  'rings/doorbell.cpp',
  'rings/receive_ring.cpp',
  'rings/shared_ring.cpp',
)

common_lib = static_library('common',
  'firmware/card_limits.cpp',
  'firmware/command_register.cpp',
  'firmware/config_space.cpp',
  'firmware/firmware.cpp',
  'firmware/lent_pages.cpp',
  'firmware/mad_ifc.cpp',
  'firmware/queries.cpp',
  'objects/adapter.cpp',
  'objects/addressing.cpp',
  'objects/completion_queue.cpp',
  'objects/core.cpp',
  'objects/event_queue.cpp',
  'objects/flush.cpp',
  'objects/queue_pair.cpp',
  'objects/region.cpp',
  'objects/shared_receive_queue.cpp',
  'objects/transitions.cpp',
  'tables/buddy.cpp',
  'tables/icm_table.cpp',
  'tables/multicast.cpp',
  'tables/number_pool.cpp',
  'tables/table_counts.cpp',
  'tables/table_layout.cpp',
  common_ring_sources,
  cpp_args: data_path_args,
  override_options: data_path_options,
  dependencies: provider_dep,
)
common_dep = declare_dependency(link_with: common_lib, dependencies: provider_dep)
