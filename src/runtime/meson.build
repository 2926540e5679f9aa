runtime_sources = files(
  'calibrate.c', 'captures.c', 'clock.c', 'exec.c', 'guests.c', 'hooks.c', 'jumps.c', 'loader.c',
  'mailbox.c', 'modules.c', 'patcher.c', 'peek.c', 'pool.c', 'process.c', 'sandbox.c', 'session.c',
  'signals.c', 'sites.c', 'slots.c', 'spawn.c', 'stack_bounds.c', 'start.c', 'string.c', 'taps.c',
  'usdt.c', 'writer.c',
  'deaths.c', 'flight.c',
  'control/edits.c', 'control/entry.c', 'control/resync.c', 'control/thread.c',
  'control/tracepoints.c', 'control/transfer.c', 'control/held_edits.c', 'memory.c', 'plans.c',
  'heap/calls.c', 'heap/pools.c', 'heap/rules.c', 'heap/stacks.c', 'heap/walk.c',
  'meters/annotations.c', 'meters/binding.c', 'meters/calls.c', 'meters/meter.c', 'meters/plain.c',
  'meters/rivals.c', 'meters/shadow.c', 'meters/spans.c', 'meters/timekeeper.c',
)

# The runtime is a guest in another program: no sanitizer, no vector registers, no libc calls.
runtime = shared_module('probewire-runtime',
  runtime_sources, arch_runtime_sources, patch_sources, unwind_sources,
  include_directories: src,
  c_args: [
    '-ffreestanding', '-mgeneral-regs-only', '-fno-stack-protector', '-U_FORTIFY_SOURCE',
    '-fno-sanitize=all', '-fasynchronous-unwind-tables', '-fcf-protection=none',
  ],
  link_args: [
    '-Wl,-z,initfirst,-z,now,-z,nodelete,-z,defs', '-nostartfiles', '-fno-sanitize=all',
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  ],
  link_depends: 'exports.map',
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none', 'b_coverage=false', 'b_lto=false', 'optimization=2'],
  install: true,
  install_dir: get_option('libdir') / 'probewire',
)
