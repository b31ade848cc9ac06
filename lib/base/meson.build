base_lib = static_library('base', 'error.cpp', 'field.cpp', 'log.cpp',
  include_directories: project_includes,
  dependencies: fmt_dep,
  override_options: in_units,
)
base_dep = declare_dependency(
  link_with: base_lib,
  include_directories: project_includes,
  dependencies: [fmt_dep, threads_dep],
)
