subdir('unit')

if get_option('fuzz')
  subdir('fuzz')
endif

# Debian's pytest belongs to Debian's Python, which need not be the first on PATH.
pytest = find_program('pytest-3', 'pytest', required: false, disabler: true)
test('command', pytest,
  env: { 'PROBEWIRE': probewire.full_path() },
  workdir: meson.project_source_root(),
  suite: 'command', timeout: 1200)
test('kernel', pytest,
  args: ['-m', 'kernel', '--quiet'],
  env: { 'PROBEWIRE': probewire.full_path() },
  workdir: meson.project_source_root(),
  suite: 'kernel', timeout: 3600)

add_test_setup('without_guest', exclude_suites: 'kernel', is_default: true)
