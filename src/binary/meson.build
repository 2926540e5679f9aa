binary_dependencies = [
  arch,
  unwind,
  dependency('libelf'),
  dependency('libdw'),
  dependency('liblzma'),
  dependency('libdebuginfod').partial_dependency(compile_args: true),
  cc.find_library('dl'),
  cc.find_library('iberty', has_headers: 'libiberty/demangle.h'),
]

binary_sources = files(
  'debug_file.c',
  'demangle.c',
  'dependencies.c',
  'dies.c',
  'dynamic.c',
  'image.c',
  'lines.c',
  'program.c',
  'sources.c',
  'symbols.c',
  'usdt.c',
)

binary = declare_dependency(
  link_with: static_library('binary', binary_sources, dependencies: binary_dependencies),
  dependencies: binary_dependencies,
)
