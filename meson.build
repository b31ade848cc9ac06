project('barehca', 'cpp', 'c',
  version: '0.1.0',
  license: 'BSD-3-Clause',
  meson_version: '>= 1.0',
  default_options: [
    'cpp_std=c++20', 'c_std=c11', 'warning_level=2', 'buildtype=release', 'b_ndebug=if-release',
    'unity=on', 'unity_size=12',  # most of a file's time goes on the templates that it shares with its neighbours
  ],
)

# Designated initialisers that leave fields at their defaults are the API's idiom.
add_project_arguments('-Wshadow', '-Wno-missing-field-initializers', language: ['cpp', 'c'])
add_project_arguments('-fvisibility=hidden', '-fvisibility-inlines-hidden', language: 'cpp')

# A subproject's default_options cannot set these, so the library's parts ask for them again.
in_units = ['unity=on', 'unity_size=12']

public_includes = include_directories('include')
project_includes = include_directories('.', 'include')

fmt_dep = dependency('fmt')
threads_dep = dependency('threads')

subdir('include')
subdir('lib')
subdir('drivers')
if get_option('programs').disable_auto_if(meson.is_subproject()).disabled()
  subdir_done()
endif

subdir('lib/compat/ibverbs')
subdir('lib/compat/rdmacm')
subdir('lib/compat/umad')
drop_ins = [ibverbs_drop_in, rdmacm_drop_in, umad_drop_in]
subdir('lib/ethdev')
subdir('apps')
if get_option('tests')
  subdir('tests')
endif
