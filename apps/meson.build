subdir('barehca')
subdir('lab')
