wrong_checksum_exe = executable('wrong-checksum', 'wrong_checksum.cpp',
  include_directories: project_includes,
  dependencies: barehca_dep,
  override_options: test_options,
)

foreach name, programs : {
  'kv_store': [kv_store_exe],
  'streamer': [streamer_exe, wrong_checksum_exe],
  'lcore_pairs': [lcore_pairs_exe],
  'guide': [],
}
  # `barehca run` preloads the drop-ins into the system's shell, so these belong with the outside tests.
  test('example-' + name, find_program(name + '.sh'),
    args: [barehca_exe, programs, drop_ins], protocol: 'tap', suite: 'outside', timeout: 900,
    env: {'BUILD': meson.project_build_root()},
  )
endforeach

hello_exe = executable('hello', meson.project_source_root() / 'docs/examples/hello.cpp', dependencies: barehca_dep)
lab_suites += {'guide': [['cx3,sinai'], [barehca_exe, hello_exe]]}
