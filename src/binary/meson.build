binary_dependencies = [
  arch,
  unwind,
  dependency('libelf'),
  dependency('libdw'),
  dependency('liblzma'),
  cc.find_library('iberty', has_headers: 'libiberty/demangle.h'),
]

binary_sources = files(
  'demangle.c',
  'dynamic.c',
  'image.c',
  'program.c',
)

binary = declare_dependency(
  link_with: static_library('binary', binary_sources, dependencies: binary_dependencies),
  dependencies: binary_dependencies,
)
