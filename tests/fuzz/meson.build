fuzz_targets_lib = static_library('fuzz_targets',
  'meddler.cpp', 'neighbour.cpp', 'scripted_card.cpp', 'target.cpp',
  'targets/connection.cpp', 'targets/device_string.cpp', 'targets/endpoint.cpp', 'targets/firmware.cpp',
  'targets/ipoib.cpp', 'targets/management.cpp', 'targets/packets.cpp',
  dependencies: testbed_dep, override_options: ['optimization=1'],
)

test('fuzz-replay',
  executable('replay_test', 'replay_test.cpp',
    link_with: fuzz_targets_lib, dependencies: [testbed_dep, gtest_dep], override_options: test_options,
  ),
  protocol: 'gtest', suite: ['torture', 'model'], timeout: 900,
)

# Clang builds these again, with coverage, sanitizers and assertions. The fuzzer takes all else from the
# ordinary build, which makes it quick both to build and to run.
fuzzed_sources = [
  'tests/fuzz/libfuzzer.cpp',

  'lib/model/embedded/options.cpp',
  'lib/pci/address.cpp',
  'lib/verbs/endpoint.cpp',

  'drivers/common/firmware/card_limits.cpp',
  'drivers/common/firmware/lent_pages.cpp',
  'drivers/common/firmware/queries.cpp',
  'drivers/common/objects/adapter.cpp',
  'drivers/common/tables/icm_table.cpp',
  'drivers/common/tables/table_counts.cpp',
  'drivers/common/tables/table_layout.cpp',
  'drivers/mlx4/card_limits.cpp',
  'drivers/mlx4/geometry.cpp',
  'drivers/mlx4/queue_pair.cpp',
  'drivers/mlx4/table_plan.cpp',
  'drivers/mthca/card_limits.cpp',
  'drivers/mthca/geometry.cpp',
  'drivers/mthca/queue_pair.cpp',
  'drivers/mthca/table_plan.cpp',
  'drivers/mthca/tavor/hca.cpp',

  'lib/agent/agent.cpp',
  'lib/agent/directed_route.cpp',
  'lib/agent/mad_queue.cpp',
  'lib/agent/port_monitor.cpp',
  'lib/agent/transactions.cpp',
  'lib/fabric/administrator.cpp',
  'lib/fabric/census.cpp',
  'lib/fabric/group_table.cpp',
  'lib/fabric/link_manager.cpp',
  'lib/fabric/managed_port.cpp',
  'lib/fabric/records.cpp',
  'lib/fabric/sa_format.cpp',
  'lib/fabric/survey.cpp',
  'lib/fabric/switch_manager.cpp',
  'lib/fabric/switch_tables.cpp',
  'lib/model/transport/management/agent.cpp',
  'lib/model/transport/management/performance.cpp',
  'lib/model/transport/management/port_info.cpp',
  'lib/model/transport/management/subnet_attributes.cpp',

  'lib/cm/arrival.cpp',
  'lib/cm/engine_receive.cpp',
  'lib/cm/ip_service.cpp',
  'lib/cm/parse.cpp',
  'lib/cm/session.cpp',
  'lib/cm/session_terms.cpp',

  'lib/ipoib/arp.cpp',
  'lib/subnet/arp_channel.cpp',
  'lib/subnet/ip_port.cpp',
  'lib/subnet/joined_group.cpp',
  'lib/subnet/paths.cpp',
  'lib/subnet/sa_client.cpp',

  'lib/model/transport/port/port.cpp',
  'lib/model/transport/qp/memory.cpp',
  'lib/model/transport/qp/qp.cpp',
  'lib/model/transport/qp/rc_requester.cpp',
  'lib/model/transport/qp/rc_responder.cpp',
  'lib/model/transport/qp/responder.cpp',
  'lib/model/transport/qp/unreliable_responders.cpp',
  'lib/wire/packet.cpp',
]

# Through env, so that a machine without clang can still configure.
root = meson.project_source_root()
fuzz_clang = ['env', 'clang++-22', '-fsanitize=fuzzer,address,undefined', '-fno-sanitize=vptr,function']
fuzz_compile = fuzz_clang + [
  '-std=c++20', '-O1', '-gline-tables-only', '-fno-sanitize-recover=all', '-D_GLIBCXX_ASSERTIONS', '-w',
  '-I', root, '-I', root / 'include', '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT0@', '-o', '@OUTPUT@',
]
fuzz_headers = custom_target(input: 'common_headers.hpp', output: 'common_headers.pch', depfile: 'common_headers.d',
  command: fuzz_compile + ['-fpch-instantiate-templates'],
)
fuzzed_objects = []
foreach source : fuzzed_sources
  name = source.underscorify()
  fuzzed_objects += custom_target(input: [root / source, fuzz_headers], output: name + '.o', depfile: name + '.d',
    command: fuzz_compile + ['-include-pch', '@INPUT1@'],
  )
endforeach

fuzzer = custom_target(output: 'fuzzer',
  input: fuzzed_objects + [
    fuzz_targets_lib, testbed_lib, library_parts, ipoib_lib, fabric_lib, agent_lib, drivers_lib, mthca_lib, mlx4_lib,
    common_lib, model_embedded_lib, model_fabric_lib, model_lib, model_mthca_lib, model_mlx4_lib,
    model_firmware_lib, model_transport_lib, model_core_lib, memory_lib, pci_lib, eal_lib, wire_lib, base_lib,
  ],
  command: fuzz_clang + [
    '-o', '@OUTPUT@', '-Wl,--start-group', '@INPUT@', '-Wl,--end-group', '-lfmt', '-lisal', '-lpcap', '-lnuma',
  ],
)

test('fuzz', find_program('run'), args: fuzzer, suite: ['torture-full', 'outside'], timeout: 1800)
