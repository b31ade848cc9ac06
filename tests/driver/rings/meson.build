# The driver's files that hold barriers are built again, with barriers that report to the test.
observe_barriers = '-DBAREHCA_OBSERVE_BARRIERS'

ring_sources = [common_ring_sources, mthca_ring_sources, mlx4_ring_sources]
ring_test_sources = files(
  'datagram_poll_test.cpp', 'mem_free_test.cpp', 'observer.cpp', 'poll_order_test.cpp', 'post_order_test.cpp',
  'rings.cpp',
)

test('rings',
  executable('rings_test', ring_test_sources, ring_sources,
    cpp_args: observe_barriers, dependencies: [base_dep, gtest_dep], override_options: test_options),
  protocol: 'gtest', suite: ['driver', 'torture'], timeout: 300,
)

test('control-order',
  executable('control_order_test', 'control_order_test.cpp', 'observer.cpp',
    '../../../drivers/common/firmware/command_register.cpp',
    '../../../drivers/common/objects/completion_queue.cpp',
    '../../../drivers/mlx4/hca.cpp',
    '../../../drivers/mthca/memfree/hca.cpp',
    '../../../drivers/mthca/ring_memory.cpp',
    '../../../drivers/mthca/tavor/hca.cpp',
    '../../../drivers/mthca/tavor/queues.cpp',
    cpp_args: observe_barriers, dependencies: [barehca_internal_dep, gtest_dep], override_options: test_options),
  protocol: 'gtest', suite: ['driver', 'torture'], timeout: 300,
)
