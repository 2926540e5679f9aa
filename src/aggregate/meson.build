aggregate_sources = files(
  'aggregation.c',
  'board.c',
  'board_commands.c',
  'kernel/cells.c',
  'kernel/gauge.c',
  'kernel/meters.c',
  'kernel/targets.c',
  'kstats.c',
  'reading.c',
  'rulebook.c',
  'series.c',
  'spec.c',
  'spec_check.c',
  'spec_set.c',
  'tracepoints.c',
  'upkeep.c',
)
aggregate = declare_dependency(
  link_with: static_library('aggregate', aggregate_sources, dependencies: session),
  dependencies: session,
)
