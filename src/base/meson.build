base_sources = files(
  'draft.c',
  'error.c',
  'escape.c',
  'histogram.c',
  'message.c',
  'units.c',
)
base = declare_dependency(
  link_with: static_library('base', base_sources, include_directories: src, dependencies: glib),
  include_directories: src,
  dependencies: [glib, threads],
)
