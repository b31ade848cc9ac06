# Each folder defines <name>_dep. docs/architecture.md says which may use which.
subdir('base')
subdir('wire')
subdir('ipoib')
subdir('pci')
subdir('memory')
subdir('model')
subdir('provider')
subdir('agent')
subdir('fabric')

# The static libraries that hold exported symbols, and so go into libbarehca whole. Each folder below adds its own.
library_parts = []
subdir('verbs')
subdir('capi')
library_parts += [verbs_lib, capi_lib]
subdir('subnet')
subdir('cm')
subdir('management')
subdir('inspect')
