fuzz_targets_lib = static_library('fuzz_targets',
  'meddler.cpp', 'neighbour.cpp', 'scripted_card.cpp', 'target.cpp',
  'targets/connection.cpp', 'targets/device_string.cpp', 'targets/endpoint.cpp', 'targets/firmware.cpp',
  'targets/ipoib.cpp', 'targets/management.cpp', 'targets/packets.cpp', 'targets/transfers.cpp',
  dependencies: testbed_dep, override_options: ['optimization=1'],
)

test('fuzz-replay',
  executable('replay_test', 'replay_test.cpp',
    link_with: fuzz_targets_lib, dependencies: [testbed_dep, gtest_dep], override_options: test_options,
  ),
  protocol: 'gtest', suite: ['torture', 'model'], timeout: 900,
)

# Clang builds these again, with coverage, sanitizers and assertions, each list as one unit. A folder stands
# for its sources but the C API's. The fuzzer takes all else from the ordinary build, which makes it quick both
# to build and to run. An ordinary unity object binds its files to each other, so whatever calls a listed file
# from within its library has to be listed too.
fuzzed_units = {
  'small_parsers': [
    'tests/fuzz/libfuzzer.cpp', 'lib/ipoib', 'lib/model/embedded/options.cpp', 'lib/pci/address.cpp',
    'lib/verbs/endpoint.cpp', 'lib/wire/packet.cpp',
  ],
  'common': [
    'drivers/common/firmware/card_limits.cpp', 'drivers/common/firmware/lent_pages.cpp',
    'drivers/common/firmware/queries.cpp', 'drivers/common/objects/adapter.cpp',
    'drivers/common/tables/icm_table.cpp', 'drivers/common/tables/table_counts.cpp',
    'drivers/common/tables/table_layout.cpp',
  ],
  'mlx4': [
    'drivers/mlx4/card_limits.cpp', 'drivers/mlx4/geometry.cpp', 'drivers/mlx4/queue_pair.cpp',
    'drivers/mlx4/table_plan.cpp',
  ],
  'mthca': [
    'drivers/mthca/card_limits.cpp', 'drivers/mthca/geometry.cpp', 'drivers/mthca/queue_pair.cpp',
    'drivers/mthca/table_plan.cpp', 'drivers/mthca/tavor/hca.cpp',
  ],
  'agent': ['lib/agent'],
  'fabric': ['lib/fabric'],
  'management': ['lib/management'],
  'cm': ['lib/cm'],
  'subnet': ['lib/subnet'],
  'transport': ['lib/model/transport'],
}

compile_unit = find_program('../cross/compile-unit')

# Through env, so that a machine without clang can still configure.
root = meson.project_source_root()
fuzz_clang = ['env', 'clang++-22', '-fsanitize=fuzzer,address,undefined', '-fno-sanitize=vptr,function']
fuzzed_objects = []
foreach name, places : fuzzed_units
  paths = []
  foreach place : places
    paths += root / place
  endforeach
  sources = run_command('sh', '-c', 'find "$@" -name "*.cpp" -not -name "c_*" | LC_ALL=C sort', 'sh', paths,
    check: true,
  ).stdout()
  fuzzed_objects += custom_target(input: sources.strip().split('\n'), output: name + '.o', depfile: name + '.d',
    command: [
      compile_unit, '@OUTPUT@', '@DEPFILE@', '@INPUT@', '--', fuzz_clang, '-std=c++20', '-O1', '-gline-tables-only',
      '-fno-sanitize-recover=all', '-D_GLIBCXX_ASSERTIONS', '-w', '-I', root, '-I', root / 'include',
    ],
  )
endforeach

# Where a unity object defines a function again, the linker keeps the first: the one with coverage.
fuzzer = custom_target(output: 'fuzzer',
  input: fuzzed_objects + [
    fuzz_targets_lib, testbed_lib, library_parts, inspect_socket_lib, inspect_telemetry_lib, drivers_lib, mthca_lib,
    mlx4_lib, common_lib, model_embedded_lib, model_fabric_lib, model_lib, model_mthca_lib, model_mlx4_lib,
    model_firmware_lib, model_core_lib, memory_lib, pci_lib, eal_lib, wire_lib, base_lib,
  ],
  command: fuzz_clang + [
    '-o', '@OUTPUT@', '-Wl,--allow-multiple-definition', '-Wl,--start-group', '@INPUT@', '-Wl,--end-group',
    '-lfmt', '-lisal', '-lpcap', '-lnuma',
  ],
)

test('fuzz', find_program('run'), args: fuzzer, suite: ['torture-full', 'outside'], timeout: 3600)
