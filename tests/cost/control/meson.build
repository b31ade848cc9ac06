control_lab_exe = executable('control-beside-linux',
  'barehca_stack.cpp', 'beside_linux.cpp', 'gauge.cpp', 'linux_stack.cpp',
  include_directories: project_includes,
  dependencies: [barehca_dep, fmt_dep, dependency('libibverbs')],
  override_options: test_options,
)
control_scale_exe = executable('control-at-scale', 'at_scale.cpp', dependencies: [barehca_dep, fmt_dep])
alias_target('control-cost', control_lab_exe, control_scale_exe, lab_server)

test('control-at-scale', control_scale_exe, args: ['sinai', 'cx3'], suite: 'cost', timeout: 900)
lab_suites += {'control': [['sinai,cx3'], [control_lab_exe]]}
