# A folder may use only the folders above it in this list.
src = include_directories('.', '../include')
embed = find_program(meson.project_source_root() / 'scripts/embed')

if builds_command
  subdir('base')
endif
subdir('arch')
subdir('unwind')
subdir('patch')
subdir('library')
if not builds_command
  subdir_done()
endif
subdir('runtime')
subdir('binary')
subdir('events')
subdir('plan')
subdir('kernel')
subdir('trace')
subdir('session')
subdir('aggregate')
subdir('record')
subdir('analysis')
subdir('present')
subdir('export')
subdir('monitor')
subdir('mount')
subdir('cli')
