session_sources = files(
  'alone.c', 'destination.c', 'door.c', 'launch.c', 'memory.c', 'program.c', 'recorder.c', 'requests.c',
  'session.c', 'supervise.c', 'taps.c', 'tasks.c', 'timebase.c', 'witness.c',
  'live.c', 'loaded.c', 'mappings.c',
  'attach/call.c', 'attach/hold.c', 'attach/join.c', 'attach/link.c', 'attach/loading.c',
  'attach/sandbox.c', 'attach/sleeps.c', 'attach/tracee.c', 'attach/watch.c',
  'commands.c', 'event_commands.c', 'function_commands.c',
  'control/channel.c', 'control/client.c', 'control/command.c', 'control/server.c',
)

# Both are relative to the command's folder.
runtime_name = 'libprobewire-runtime.so'
runtime_folder = run_command(relative_path, prefix / get_option('bindir'),
  prefix / get_option('libdir') / 'probewire', check: true).stdout().strip()
runtime_places = [
  '-DRUNTIME_IN_BUILD="@0@"'.format('src/runtime' / runtime_name),
  '-DRUNTIME_INSTALLED="@0@"'.format(runtime_folder / runtime_name),
]

session_needs = [plan, kernel, trace]
session = declare_dependency(
  link_with: static_library('session', session_sources,
    c_args: runtime_places, dependencies: session_needs),
  dependencies: session_needs,
)
