record_sources = files(
  'call_notes.c', 'catalog.c', 'commands.c', 'windows.c', 'calls/pauses.c', 'drain.c', 'field_runs.c', 'fields.c', 'recording.c', 'roster.c',
  'round.c', 'source.c', 'stream.c', 'summary.c', 'ticker.c', 'tracing.c',
  'calls/busiest.c', 'calls/notices.c', 'calls/pairing.c', 'calls/parking.c', 'calls/plain.c',
  'calls/overhead.c', 'calls/scribe.c', 'calls/stacks.c', 'calls/tallies.c',
  'flight/cause.c', 'flight/flight.c', 'flight/shelf.c', 'flight/snapshot.c', 'flight/status.c',
  'flight/watch.c',
  'heap/names.c', 'heap/places.c', 'heap/source.c',
  'kernel/heap/claims.c', 'kernel/heap/source.c', 'kernel/heap/stacks.c',
  'waits/rings.c', 'waits/schedule.c', 'waits/switches.c', 'waits/warm_up.c',
  'waits/family.c', 'waits/lives.c',
  'kernel/source.c', 'kernel/steps.c', 'kernel/thread.c', 'kernel/threads.c', 'kernel/writing.c',
)
# Storing a frame's words as one vector slows the pairing of the next event, which reads one back.
record = declare_dependency(
  link_with: static_library('record', record_sources, c_args: '-fno-tree-slp-vectorize',
    dependencies: aggregate),
  dependencies: aggregate,
)
