subdir('common')
subdir('mthca')
