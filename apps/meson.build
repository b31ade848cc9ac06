subdir('barehca')
subdir('examples')
subdir('lab')
