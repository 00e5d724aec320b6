libsysprof_sources += files(
  'sp-perf-record.c',
  'sp-perf-stack.c',
)
