subdir('core')
subdir('transport')
subdir('mthca')
subdir('mlx4')
