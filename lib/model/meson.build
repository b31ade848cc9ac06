subdir('core')
subdir('transport')
