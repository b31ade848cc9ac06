# A project of its own, which tools/cost builds against an installed barehca, as a user's program would be.
project('barehca-cost', 'cpp',
  default_options: ['cpp_std=c++20', 'warning_level=2', 'optimization=2', 'debug=false'],
)

executable('barehca-cost',
  'c_caller.cpp',
  'callgrind.cpp',
  'connectx_card.cpp',
  'drop_in.cpp',
  'fake_kernel.cpp',
  'families.cpp',
  'infinihost_card.cpp',
  'main.cpp',
  'native.cpp',
  'peer.cpp',
  'report.cpp',
  'support.cpp',
  'timing.cpp',
  'tracer.cpp',
  cpp_args: '-Wno-missing-field-initializers',
  include_directories: '../../..',
  dependencies: [
    dependency('barehca'),
    dependency('fmt'),
    dependency('libibverbs'),
    dependency('nlohmann_json'),
    meson.get_compiler('cpp').find_library('Zydis'),
  ],
  export_dynamic: true,  # so that libibverbs calls the functions of fake_kernel.cpp
)
