# Written on the public C++ API alone.
capi_lib = static_library('capi',
  'boundary.cpp', 'data_path.cpp', 'device.cpp', 'memory.cpp', 'model.cpp', 'port.cpp', 'qp_attributes.cpp',
  'queue_pair.cpp', 'queues.cpp', 'same_in_both.cpp',
  dependencies: base_dep,
  override_options: in_units,
)
