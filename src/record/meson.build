runtime_name = 'libprobewire-runtime.so'
record_needs = [plan, trace]
record = declare_dependency(
  link_with: static_library('record',
    'busiest.c', 'catalog.c', 'door.c', 'drain.c', 'launch.c', 'memory.c', 'destination.c',
    'notices.c', 'pairing.c', 'parking.c', 'plain.c', 'program.c', 'recorder.c', 'recording.c', 'requests.c', 'roster.c', 'round.c',
    'scribe.c', 'source.c', 'stacks.c', 'stream.c', 'summary.c', 'supervise.c', 'tasks.c', 'ticker.c', 'timebase.c',
    'heap/places.c', 'heap/source.c',
    'session.c', 'tracing.c', 'witness.c',
    'call_notes.c', 'field_runs.c', 'fields.c', 'taps.c',
    'waits/rings.c', 'waits/schedule.c', 'waits/switches.c',
    # Both are relative to the command's folder.
    c_args: [
      '-DRUNTIME_IN_BUILD="@0@"'.format('src/runtime' / runtime_name),
      '-DRUNTIME_INSTALLED="@0@"'.format('..' / get_option('libdir') / 'probewire' / runtime_name),
    ],
    dependencies: record_needs),
  dependencies: record_needs,
)
