present_sources = files(
  'cell.c',
  'grid.c',
  'output.c',
  'table.c',
  'terminal.c',
)
present = declare_dependency(
  link_with: static_library('present', present_sources, dependencies: base),
  dependencies: base,
)
