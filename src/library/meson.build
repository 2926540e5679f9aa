library_sources = [
  files(
    'calls.c', 'copies.c', 'error.c', 'functions.c', 'hist.c', 'loader.c', 'lock.c', 'markers.c',
    'modules.c', 'named.c', 'probes.c', 'readers.c', 'registry.c', 'snapshot.c', 'symbols.c',
  ),
  arch_library_sources, patch_sources, unwind_sources,
]

# Programs are not built with our sanitizers, and link none of their runtimes.
uninstrumented = ['optimization=2', 'b_sanitize=none', 'b_coverage=false', 'b_lto=false']

library_objects = static_library('probewire-objects', library_sources,
  include_directories: src,
  c_args: ['-fno-sanitize=all', '-DIN_LIBRARY'],
  gnu_symbol_visibility: 'hidden',
  pic: true,
  override_options: uninstrumented,
  install: false,
)

# Probes outlive the module that brought the library in.
libprobewire = shared_library('probewire',
  link_whole: library_objects,
  link_args: [
    '-Wl,-z,now,-z,nodelete', '-fno-sanitize=all',
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  ],
  link_depends: 'exports.map',
  version: meson.project_version(),
  override_options: uninstrumented,
  install: true,
)

# Inside a program, the library's code is known by its section, and is then left untraced.
libprobewire_static = custom_target('probewire-static',
  input: library_objects.extract_all_objects(recursive: true),
  output: 'libprobewire.a',
  command: [files('../../scripts/archive-library'), '@OUTPUT@', '@INPUT@'],
  build_by_default: true,
  install: true,
  install_dir: get_option('libdir'),
)

install_subdir('../../include/probewire', install_dir: get_option('includedir'))

meson.override_dependency('probewire', declare_dependency(
  link_with: get_option('default_library') == 'static' ? libprobewire_static : libprobewire,
  include_directories: '../../include',
))

cmake_folder = get_option('libdir') / 'cmake/probewire'
foreach name : ['probewire-config.cmake', 'probewire-config-version.cmake']
  configure_file(input: name + '.in', output: name, install_dir: cmake_folder, configuration: {
    'version': meson.project_version(),
    'includedir': run_command(relative_path, prefix / cmake_folder,
      prefix / get_option('includedir'), check: true).stdout().strip(),
  })
endforeach

# The loader does not look in other prefixes, nor in /usr/local before the next ldconfig.
run_path = prefix == '/usr' ? '-L${libdir}' : '-Wl,-rpath,${libdir}'

import('pkgconfig').generate(libprobewire,
  description: 'Tracepoints, markers and static keys',
  # Before it is installed, programs find the headers in the source and the library in the build.
  extra_cflags: '-I${headers}',
  libraries: '${run_path}',
  unescaped_variables: ['headers=${includedir}', 'run_path=' + run_path],
  unescaped_uninstalled_variables: [
    'headers=' + meson.project_source_root() / 'include',
    'run_path=-Wl,-rpath,' + meson.current_build_dir(),
  ],
)
