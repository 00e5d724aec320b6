libsysprof_sources += files(
  'sp-capture-secrets.c',
  'sp-cpu-clock.c',
  'sp-history.c',
  'sp-map-tree.c',
  'sp-module.c',
  'sp-process-event.c',
  'sp-process-foreign.c',
  'sp-process-model.c',
  'sp-process-replay.c',
  'sp-process.c',
  'sp-procfs.c',
)

libsysprof_public_headers += ['process/sp-capture-secrets.h']
