# The library compiles these, with its own flags.
arch_library_sources = files(
  'x86_64/callback_gates.S', 'x86_64/callbacks.c', 'x86_64/thunk.c', 'x86_64/thunks.S',
)
if not builds_command
  subdir_done()
endif

zydis = cc.find_library('Zydis', has_headers: 'Zydis/Zydis.h')

arch_code_sources = files(
  'x86_64/decode.c',
  'x86_64/emit.c',
  'x86_64/operand.c',
  'x86_64/passing.c',
  'x86_64/registers.c',
  'x86_64/relocate.c',
  'x86_64/tracee.c',
)

arch = declare_dependency(
  link_with: static_library('arch', arch_code_sources, dependencies: [base, zydis]),
  dependencies: [base, zydis],
)

# The runtime compiles these, with its own flags.
arch_runtime_sources = files(
  'x86_64/allocators.S', 'x86_64/gates.S', 'x86_64/probes.S', 'x86_64/thunk.c', 'x86_64/thunks.S',
  'x86_64/capture_probes.S',
  'x86_64/meter_probes.S',
  'x86_64/usdt.S',
)
