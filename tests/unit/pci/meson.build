test('pci',
  executable('pci_test', 'addresses_test.cpp', 'vfio_test.cpp',
    dependencies: [pci_dep, gtest_dep], override_options: test_options),
  protocol: 'gtest', suite: 'unit', timeout: 300,
)
