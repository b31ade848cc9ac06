drop_ins = [ibverbs_drop_in, rdmacm_drop_in, umad_drop_in]

test('ibverbs-exports', find_program('exports'),
  args: [ibverbs_drop_in, dependency('libibverbs').get_variable('libdir') / 'libibverbs.so.1'],
  suite: 'outside',
)

foreach suite : ['programs', 'pyverbs', 'rdmacm']
  foreach profile : ['sinai', 'cx3']
    test(f'outside-@suite@-@profile@', find_program('run'),
      args: [suite, profile],
      env: {'BAREHCA_BUILD': meson.project_build_root()},
      depends: [barehca_exe, drop_ins],
      protocol: 'tap',
      suite: 'outside',
      timeout: 1200,
    )
  endforeach
endforeach

drop_in_test = executable('drop-in-test', 'drop_in_test.cpp',
  link_with: ibverbs_drop_in,
  dependencies: [ibverbs_headers_dep, gtest_dep],
  override_options: test_options,
)
foreach profile : ['sinai', 'cx3']
  test(f'drop-in-@profile@', drop_in_test,
    env: {'BAREHCA_DEVICE': f'model:@profile@'},
    protocol: 'gtest',
    suite: 'outside',
    timeout: 600,
  )
endforeach
