executable('example-connect', 'examples/connect.cpp', dependencies: [barehca_dep, threads_dep])
