fuzz_sources = files(
  'fuzz-files.c',
  'fuzz-helper.c',
  'fuzz-rings.c',
  'fuzz-runtimes.c',
  'fuzz-text.c',
  'fuzz-unwinder.c',
  'fuzz.c',
)

# scripts/fuzz runs it. In other builds it is there for the linters.
executable('fuzz', fuzz_sources,
  build_by_default: get_option('fuzzers'),
  c_args: coverage_args,
  dependencies: libsysprof_internal_dep,
  link_args: '-fsanitize=fuzzer',
)
