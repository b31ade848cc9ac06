gtest_dep = declare_dependency(dependencies: [dependency('gtest', main: true), dependency('gmock')])

# Tests gain nothing from the optimiser, and build in a third of the time without it.
test_options = ['optimization=0']

# What a test needs built if it runs `meson install`.
installed = [barehca_lib, barehca_archive, barehca_exe, drop_ins, ethdev_plugin, manual_page, bash_completion]

# Each suite of the lab, with the cards that it runs on and what its guest needs built. "A,B" cables an A to a B.
# Any folder may add to it.
lab_suites = {}

subdir('unit')
subdir('model')
subdir('layout')
subdir('driver')
subdir('faults')
subdir('conformance')
subdir('cli')
subdir('fabric')
subdir('subnet')
subdir('connection')
subdir('management')
subdir('ethdev')
subdir('examples')
subdir('torture')
subdir('fuzz')
subdir('cross')
subdir('outside')
subdir('cost')
subdir('package')
subdir('lab')
