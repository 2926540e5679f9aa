# A folder may use only the folders above it in this list.
src = include_directories('.')

subdir('base')
subdir('arch')
subdir('unwind')
subdir('runtime')
subdir('binary')
subdir('plan')
subdir('trace')
subdir('record')
subdir('analysis')
subdir('present')
subdir('cli')
