check = dependency('check', required: false, disabler: true)

# Each NAME.c here is one Check suite.
unit_tests = [
  'bytes',
  'demangle',
  'escape',
  'frame_tables',
  'heap_blocks',
  'heap_codec',
  'histogram',
  'instructions',
  'kernel',
  'kernel_flags',
  'plans',
  'schedule',
  'units',
]

foreach name : unit_tests
  test(name, executable(name, name + '.c', 'runner.c', dependencies: [check, cli]),
    suite: 'unit', timeout: 120)
endforeach
