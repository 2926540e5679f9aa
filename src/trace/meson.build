trace_sources = files(
  'block.c',
  'call_values.c',
  'cursor.c',
  'encoder.c',
  'exits.c',
  'heap/encode.c',
  'heap/merge.c',
  'heap/records.c',
  'heap/tables.c',
  'history.c',
  'history_write.c',
  'index.c',
  'lane.c',
  'ops.c',
  'prefetch.c',
  'records.c',
  'steps.c',
  'suspensions.c',
  'trace.c',
  'track.c',
  'waits.c',
  'writer.c',
)
trace_needs = [base, binary, events, dependency('libzstd'), dependency('libxxhash')]
trace = declare_dependency(
  link_with: static_library('trace', trace_sources, dependencies: trace_needs),
  dependencies: trace_needs,
)
