mthca_ring_sources = files(
  'rings/completion_ring.cpp',
  'rings/receive_ring.cpp',
  'rings/send_ring.cpp',
  'rings/shared_ring.cpp',
)

mthca_lib = static_library('mthca',
  'adapter.cpp',
  'addressing.cpp',
  'bring_up.cpp',
  'card_limits.cpp',
  'completion_queue.cpp',
  'doorbell_seat.cpp',
  'event_queue.cpp',
  'family.cpp',
  'geometry.cpp',
  'hca.cpp',
  'icm_plan.cpp',
  'qp_context.cpp',
  'queue_pair.cpp',
  'region.cpp',
  'shared_receive_queue.cpp',
  mthca_ring_sources,
  dependencies: common_dep,
)
mthca_dep = declare_dependency(link_with: mthca_lib, dependencies: common_dep)
