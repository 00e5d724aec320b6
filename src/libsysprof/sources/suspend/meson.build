libsysprof_sources += files(
  'sp-job-control.c',
  'sp-stop-pool.c',
  'sp-suspend-sampler.c',
  'sp-suspend-source.c',
  'sp-thread-stop.c',
)

libsysprof_public_headers += 'sources/suspend/sp-suspend-source.h'
