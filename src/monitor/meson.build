# ncurses and libmicrohttpd are opened when they are needed: only their headers are used here.
monitor_headers = [
  dependency('ncursesw').partial_dependency(compile_args: true),
  dependency('libmicrohttpd').partial_dependency(compile_args: true),
]
monitor_sources = files(
  'bars.c',
  'dashboard.c',
  'hist.c',
  'metrics.c',
  'printer.c',
  'ranking.c',
  'screen.c',
  'server.c',
  'top.c',
)
monitor = declare_dependency(
  link_with: static_library('monitor', monitor_sources,
    dependencies: [aggregate, present, monitor_headers]),
  dependencies: [aggregate, present],
)
