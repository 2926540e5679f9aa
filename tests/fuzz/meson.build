# Each NAME.c here is one libFuzzer target, built as fuzz-NAME. scripts/fuzz sets up a build in
# which the code under test is instrumented too.
fuzz_targets = [
]

foreach name : fuzz_targets
  executable('fuzz-' + name, name + '.c', dependencies: cli, link_args: '-fsanitize=fuzzer')
endforeach
