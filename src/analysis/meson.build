analysis_sources = files(
  'call_tree.c',
  'census.c',
  'comparison.c',
  'event_tally.c',
  'overview.c',
  'heap/accounts.c',
  'heap/blocks.c',
  'heap/errors.c',
  'heap/keepers.c',
  'heap/kernel.c',
  'heap/mappings.c',
  'heap/origins.c',
  'heap/processes.c',
  'heap/sites.c',
  'heap/summary.c',
  'profile.c',
  'sampler.c',
  'scope.c',
  'slow_calls.c',
  'slow_trees.c',
  'slowest.c',
)
analysis_needs = [plan, trace]
analysis = declare_dependency(
  link_with: static_library('analysis', analysis_sources, dependencies: analysis_needs,
    # Packing a call's few counters into vectors only slows the walk.
    c_args: '-fno-tree-slp-vectorize'),
  dependencies: analysis_needs,
)
