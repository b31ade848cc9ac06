subdir('core')
subdir('transport')
subdir('mthca')
