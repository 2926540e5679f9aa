plan_sources = files(
  'builder.c',
  'classify.c',
  'code_map.c',
  'foreign.c',
  'frame_tracker.c',
  'functions.c',
  'imports.c',
  'layout.c',
  'listing.c',
  'locate.c',
  'modules.c',
  'naming.c',
  'planner.c',
  'pointers.c',
  'remarks.c',
  'resolve.c',
  'scan.c',
  'selector.c',
  'site.c',
  'special.c',
  'stubs.c',
  'survey.c',
)

plan = declare_dependency(
  link_with: static_library('plan', plan_sources, dependencies: binary),
  dependencies: binary,
)
