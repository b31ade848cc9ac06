# On the public API alone, as a program outside this project would be.
kv_store_exe = executable('kv-store', 'kv_store.cpp', include_directories: project_includes, dependencies: barehca_dep)
streamer_exe = executable('streamer', 'streamer.cpp', include_directories: project_includes, dependencies: barehca_dep)
lcore_pairs_exe = executable('lcore-pairs', 'lcore_pairs.c',
  dependencies: [barehca_dep, dpdk_dep],
  override_options: ['c_std=gnu11'],  # for DPDK's headers
)
