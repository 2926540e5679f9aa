trace_needs = [base, dependency('libzstd'), dependency('libxxhash')]
trace = declare_dependency(
  link_with: static_library('trace', 'encoder.c', 'writer.c', dependencies: trace_needs),
  dependencies: trace_needs,
)
