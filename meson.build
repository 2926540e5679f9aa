project('probewire', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 0.63',
  default_options: [
    'c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized', 'pkgconfig.relocatable=true',
  ],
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

builds_command = get_option('command').disable_auto_if(meson.is_subproject()).allowed()
if builds_command
  # Warn of what 2.72 lacks, and not of what later versions deprecate.
  glib = declare_dependency(
    dependencies: dependency('glib-2.0', version: '>= 2.72', include_type: 'system'),
    compile_args: [
      '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_72', '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_72',
    ],
  )
  threads = dependency('threads')
endif

# Installed files find each other by relative paths, so that the whole prefix can be moved.
prefix = get_option('prefix')
relative_path = ['realpath', '--canonicalize-missing', '--no-symlinks', '--relative-to']

subdir('src')
if not builds_command
  subdir_done()
endif

probewire = executable('probewire', 'src/cli/main.c', dependencies: cli, install: true)

python = [find_program('python3'), '-B']
subdir('completions')
subdir('docs')
subdir('examples')
subdir('tests')
