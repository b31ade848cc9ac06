subdir('core')
subdir('transport')
if is_variable('model_dep')
  subdir('embedded')
endif
