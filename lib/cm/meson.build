cm_lib = static_library('cm',
  'arrival.cpp', 'c_api.cpp', 'c_convert.cpp', 'checks.cpp', 'connection.cpp', 'describe.cpp', 'encode.cpp',
  'engine.cpp', 'engine_receive.cpp', 'inbox.cpp', 'ip_service.cpp', 'listeners.cpp', 'manager.cpp', 'moved_qp.cpp',
  'parse.cpp', 'past_requests.cpp', 'service.cpp', 'session.cpp', 'session_terms.cpp',
  dependencies: subnet_dep,
  override_options: in_units,
)
library_parts += cm_lib
