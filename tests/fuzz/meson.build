# Each NAME.c here is one libFuzzer target, built as fuzz-NAME. scripts/fuzz sets up a build in
# which the code under test is instrumented too.
fuzz_targets = [
  'planner',
  'shared_memory',
  'trace',
]

foreach name : fuzz_targets
  executable('fuzz-' + name, name + '.c', dependencies: cli, link_args: '-fsanitize=fuzzer')
endforeach

# Small programs for fuzz-planner to damage.
planner_seeds = {
  'plain': [files('../hazards/jump_computed_goto.c'), '-g', '-fno-pie', '-no-pie'],
  'sled': [files('../hazards/code_first_instruction.c'), '-fpatchable-function-entry=5'],
  'pg': [files('../hazards/code_tiny_neighbours.c'), '-pg', '-Wl,--hash-style=sysv'],
  'stripped': [files('../hazards/unwind_cancel.c'), '-s', '-fexceptions', '-fcf-protection'],
  'got': [files('../programs/hoisted.c'), '-fno-plt', '-I@SOURCE_ROOT@/tests/hazards'],
}
foreach name, recipe : planner_seeds
  custom_target(output: 'fuzz-planner-seed-' + name, build_by_default: true,
    command: [cc.cmd_array(), '-O2', '-Wl,-z,noseparate-code', recipe, '-o', '@OUTPUT@'])
endforeach
