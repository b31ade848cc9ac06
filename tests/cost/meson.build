# The harness is a project of its own, so that it sees barehca only as installed.
test('cost', find_program('../../tools/cost'),
  args: ['--check', '--built', meson.project_build_root()],
  depends: installed,
  protocol: 'tap',
  suite: 'cost',
  timeout: 1800,
)

subdir('control')
subdir('ethdev')
