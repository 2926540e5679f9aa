base = declare_dependency(
  link_with: static_library('base', 'error.c', include_directories: src, dependencies: glib),
  include_directories: src,
  dependencies: [glib, threads],
)
