libsysprof_sources += files(
  'sp-perf-chains.c',
  'sp-perf-header.c',
  'sp-perf-import.c',
  'sp-perf-metrics.c',
  'sp-perf-origin.c',
  'sp-perf-stream.c',
  'sp-perf-stretches.c',
  'sp-perf-tasks.c',
)
