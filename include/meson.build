install_subdir('barehca', install_dir: get_option('includedir'))
