cli_sources = files(
  'list.c',
  'options.c',
  'record.c',
  'selection_options.c',
)
cli_needs = [trace, plan, record, analysis, present]
cli = declare_dependency(
  link_with: static_library('cli', cli_sources, dependencies: cli_needs),
  dependencies: cli_needs,
)
