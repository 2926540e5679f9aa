# The runtime compiles these too, with its own flags.
unwind_sources = files('eh_frame.c', 'frame_rules.c')

unwind = declare_dependency(
  link_with: static_library('unwind', unwind_sources, dependencies: base),
  dependencies: base,
)
