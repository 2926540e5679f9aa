present_sources = files(
  'call_fields.c',
  'call_graph.c',
  'cell.c',
  'change_table.c',
  'deaths.c',
  'event_rows.c',
  'event_table.c',
  'grid.c',
  'heap/classes.c',
  'heap/errors.c',
  'heap/frames.c',
  'heap/report.c',
  'heap/tallies.c',
  'names.c',
  'output.c',
  'profile_table.c',
  'progress.c',
  'summary.c',
  'table.c',
  'terminal.c',
  'tree_table.c',
  'waits.c',
)
present_needs = [analysis]
present = declare_dependency(
  link_with: static_library('present', present_sources, dependencies: present_needs),
  dependencies: present_needs,
)
