# tools/torture runs every test of the suite 'torture'. torture.hpp has what it tells them.
subdir('host')
subdir('wire')
