# A user's project. `run` gives it the examples and a wrap file.
project('appliance', 'c', 'cpp', default_options: 'cpp_std=c++20')

executable('write', 'write.cpp', dependencies: dependency('barehca'))
executable('write-static', 'write.c', dependencies: dependency('barehca', static: true))
