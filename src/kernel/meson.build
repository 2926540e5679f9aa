kernel_sources = files('flags.c', 'functions.c', 'rings.c', 'symbols.c', 'tracefs.c', 'tracepoints.c')

# Each NAME is bpf/NAME.bpf.c, and becomes NAME_bpf in images.h.
bpf_objects = ['meters', 'record']

libbpf = dependency('libbpf', version: '>= 1.1', required: get_option('kernel'))
clang = find_program('clang', required: get_option('kernel'))

if libbpf.found() and clang.found()
  kernel_sources += files('btf.c', 'hooks.c', 'libbpf.c', 'object.c', 'programs.c', 'system_calls.c')
  multiarch = run_command(cc.cmd_array(), '-print-multiarch', check: false).stdout().strip()
  compile_bpf = [
    clang, '-target', 'bpf', '-mcpu=v3', '-std=gnu11', '-ffreestanding', '-O2', '-g',
    '-Wall', '-Wextra', get_option('werror') ? ['-Werror'] : [],
    '-I' + meson.project_source_root() / 'src',
    '-idirafter', libbpf.get_variable('includedir'), '-idirafter', '/usr/include' / multiarch,
    '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@',
  ]
  foreach name : bpf_objects
    object = custom_target(input: 'bpf' / name + '.bpf.c', output: name + '.bpf',
      depfile: name + '.bpf.d', command: compile_bpf)
    kernel_sources += custom_target(input: object, output: name + '_bpf.c',
      command: [embed, name + '_bpf', '@INPUT@'], capture: true)
  endforeach
else
  kernel_sources += files('absent.c')
endif

# libbpf is opened on demand.
kernel = declare_dependency(
  link_with: static_library('kernel', kernel_sources,
    dependencies: [plan, libbpf.partial_dependency(compile_args: true)]),
  dependencies: plan,
)
