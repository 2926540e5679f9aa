events_sources = files(
  'choice.c',
  'description.c',
  'filter.c',
  'filter_parse.c',
  'format.c',
  'policy.c',
  'table.c',
  'text.c',
  'type.c',
)
events = declare_dependency(
  link_with: static_library('events', events_sources, dependencies: base),
  dependencies: base,
)
