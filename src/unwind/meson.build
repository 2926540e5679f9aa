# The runtime compiles these too, with its own flags.
unwind_sources = files('eh_frame.c', 'frame_rules.c')
cc.has_header('dwarf.h', required: true)
if not builds_command
  subdir_done()
endif

unwind = declare_dependency(
  link_with: static_library('unwind', unwind_sources, dependencies: base),
  dependencies: base,
)
