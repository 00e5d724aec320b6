libsysprof_sources += files(
  'sp-timer-sampler.c',
  'sp-tracer-link.c',
)
