test('package-installed', find_program('installed'),
  args: meson.project_build_root(),
  depends: installed,
  protocol: 'tap',
  suite: 'package',
  timeout: 1200,
)

# It compiles the library again, so it starts first.
test('package-subproject', find_program('subproject/run'), protocol: 'tap', suite: 'package', timeout: 3000, priority: 1)
