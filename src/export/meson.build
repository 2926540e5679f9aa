export_sources = files(
  'chrome.c',
  'csv.c',
  'ctf/folder.c',
  'ctf/metadata.c',
  'ctf/streams.c',
  'fit.c',
  'folded.c',
  'gzip.c',
  'heap.c',
  'heap_events.c',
  'heaptrack.c',
  'html.c',
  'page_calls.c',
  'page_data.c',
  'page_heap.c',
  'page_tree.c',
  'perfetto/arguments.c',
  'perfetto/events.c',
  'perfetto/tracks.c',
  'pprof.c',
  'protobuf.c',
  'recorded_stacks.c',
  'stack_tree.c',
  'stacks.c',
  'string_table.c',
  'timeline.c',
)

page = {
  'page_markup': files('page/page.html'),
  'page_style': files('page/page.css'),
  'page_script': files(
    'page/basics.js',
    'page/table.js',
    'page/flame.js',
    'page/latency.js',
    'page/timeline.js',
    'page/calls.js',
    'page/events.js',
    'page/heap.js',
    'page/main.js',
  ),
}
foreach name, parts : page
  export_sources += custom_target(name,
    input: parts,
    output: name + '.c',
    command: [embed, name, '@INPUT@'],
    capture: true,
  )
endforeach

# libelf loads zlib in any case.
export_needs = [analysis, present, dependency('zlib')]
export = declare_dependency(
  link_with: static_library('export', export_sources, dependencies: export_needs),
  dependencies: export_needs,
)
