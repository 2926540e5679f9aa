cli_sources = files(
  'aggregating.c',
  'check.c',
  'ctl.c',
  'diff.c',
  'export.c',
  'export_file.c',
  'flight_options.c',
  'heap.c',
  'help.c',
  'hist.c',
  'info.c',
  'kernel_listing.c',
  'list.c',
  'mount.c',
  'options.c',
  'record.c',
  'replay.c',
  'report.c',
  'selection_options.c',
  'startup_modules.c',
  'top.c',
  'view.c',
)
cli_needs = [trace, plan, record, analysis, present, export, monitor, mount]
cli = declare_dependency(
  link_with: static_library('cli', cli_sources, dependencies: cli_needs),
  dependencies: cli_needs,
)
