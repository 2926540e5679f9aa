trace_needs = [base, dependency('libzstd'), dependency('libxxhash')]
trace = declare_dependency(
  link_with: static_library('trace', 'writer.c', dependencies: trace_needs),
  dependencies: trace_needs,
)
