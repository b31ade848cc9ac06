connection_test_exe = executable('connection_test',
  'arguments_test.cpp', 'bad_packets_test.cpp', 'c_api_test.cpp', 'churn_test.cpp', 'connect_test.cpp',
  'depths_test.cpp', 'hosts.cpp', 'outage_test.cpp', 'recovery_test.cpp', 'wire_test.cpp',
  dependencies: [barehca_internal_dep, gtest_dep],
  override_options: test_options,
)
test('connection', connection_test_exe,
  args: '--gtest_filter=-Dissected.*', protocol: 'gtest', suite: 'connection', timeout: 900,
)
test('connection-tshark', connection_test_exe,
  args: '--gtest_filter=Dissected.*', protocol: 'gtest', suite: 'outside', timeout: 600,
)

connect_example_exe = executable('example-connect', examples / 'connect.cpp', dependencies: [barehca_dep, threads_dep])
foreach profile : ['sinai', 'cx3']
  test('example-connect-' + profile, find_program('../conformance/prints'),
    args: ['welcome, with 4 reads in flight', connect_example_exe, 'model:' + profile], suite: 'connection', timeout: 300,
  )
endforeach
