# The DPDK poll-mode driver, on the public C++ API and lib/ipoib. `ethdev_plugin` is empty if it is not built.
ethdev_plugin = []
if get_option('ethdev').disabled()
  subdir_done()
endif

# A DPDK built with enable_driver_sdk has its driver headers. Debian's come from tools/dpdk-headers.
fs = import('fs')
dpdk_version = dpdk_dep.version()
unpacked = meson.global_build_root() / 'dpdk-headers'
driver_header_args = []
obstacle = ''
if not dpdk_version.version_compare('>= 22.11') or not dpdk_version.version_compare('< 23')
  obstacle = f'the driver is written for DPDK 22.11, and this is @dpdk_version@'
elif not fs.is_file(dpdk_dep.get_variable('includedir') / 'ethdev_driver.h')
  driver_header_args = ['-isystem', unpacked]
  remedy = 'run tools/dpdk-headers ' + meson.global_build_root()
  # Not fs.read(), which refuses a file in the build folder.
  unpacked_version = run_command('cat', unpacked / 'VERSION', check: false).stdout().strip()
  if unpacked_version == ''
    obstacle = f'DPDK\'s driver headers are missing; @remedy@'
  elif unpacked_version != dpdk_version
    obstacle = f'the driver headers are of DPDK @unpacked_version@, and the libraries of @dpdk_version@; @remedy@'
  endif
endif
if not get_option('ethdev').require(obstacle == '', error_message: obstacle).allowed()
  message('Leaving out the DPDK poll-mode driver:', obstacle)
  subdir_done()
endif

cpp = meson.get_compiler('cpp')
dpdk_libdir = dpdk_dep.get_variable('libdir')
ethdev_args = ['-DALLOW_INTERNAL_API', '-Wno-volatile', driver_header_args]
ethdev_lib = static_library('ethdev',
  'address_book.cpp', 'arguments.cpp', 'card_port.cpp', 'control_thread.cpp', 'driver.cpp', 'ethernet_port.cpp',
  'groups.cpp', 'ip_group.cpp', 'link.cpp', 'log.cpp', 'memory_map.cpp', 'neighbours.cpp', 'operations.cpp',
  'receive_layout.cpp', 'resolution.cpp', 'statistics.cpp',
  cpp_args: ethdev_args,
  dependencies: [ipoib_dep, dpdk_dep],
)

# Built as the drivers' data path is, so that what is inlined does not depend on the files beside it.
ethdev_bursts_lib = static_library('ethdev-bursts',
  'receive_queue.cpp', 'receive_ring.cpp', 'routes.cpp', 'transmit_queue.cpp',
  override_options: data_path_options,
  cpp_args: [ethdev_args, data_path_args],
  dependencies: [ipoib_dep, dpdk_dep],
)

# Where DPDK keeps its own drivers. With the same prefix, EAL loads this one unasked.
pmd_path = cpp.get_define('RTE_EAL_PMD_PATH', prefix: '#include <rte_config.h>', dependencies: dpdk_dep)
pmd_folder = 'dpdk' / fs.name(pmd_path.strip('"'))

ethdev_plugin = [shared_library('rte_net_barehca',
  link_whole: [ethdev_lib, ethdev_bursts_lib],
  dependencies: [barehca_dep, ipoib_dep, dpdk_dep, cpp.find_library('rte_bus_vdev', dirs: dpdk_libdir)],
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  link_depends: 'exports.map',
  install: true,
  install_dir: get_option('libdir') / pmd_folder,
  install_rpath: '$ORIGIN/../..:$ORIGIN',
)]

# So that `-d librte_net_barehca.so` finds it on the library path.
install_symlink('librte_net_barehca.so',
  pointing_to: pmd_folder / 'librte_net_barehca.so',
  install_dir: get_option('libdir'),
)
