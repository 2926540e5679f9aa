project('probewire', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

if host_machine.system() != 'linux' or host_machine.cpu_family() != 'x86_64'
  error('probewire runs on x86-64 Linux with glibc only')
endif

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DPROBEWIRE_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow', '-Wmissing-prototypes', '-Wformat=2', '-Wundef',
  language: 'c',
)

if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

glib = dependency('glib-2.0', version: '>= 2.72', include_type: 'system')
threads = dependency('threads')

subdir('src')

probewire = executable('probewire', 'src/cli/main.c', dependencies: cli, install: true)

subdir('docs/man')
subdir('examples')
subdir('tests')
