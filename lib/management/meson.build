management_lib = static_library('management',
  'addressing.cpp', 'channel.cpp', 'exchanges.cpp', 'inbox.cpp', 'manager_file.cpp', 'rmpp.cpp', 'switchboard.cpp',
  dependencies: verbs_dep,
  override_options: in_units,
)
library_parts += management_lib
