libsysprof_sources += files(
  'sp-broker.c',
  'sp-capture-boxed.c',
  'sp-decompressor.c',
  'sp-gunzip.c',
  'sp-id-map.c',
  'sp-job.c',
  'sp-own-files.c',
  'sp-packet.c',
  'sp-parallel.c',
  'sp-regular-file.c',
  'sp-room.c',
  'sp-secret-names.c',
  'sp-secrets.c',
  'sp-temporary-file.c',
  'sp-waits.c',
)

libsysprof_public_headers += [
  'base/sp-capture-boxed.h',
  'base/sp-limits.h',
  'base/sp-macros.h',
  'base/sp-progress.h',
  'base/sp-run-ending.h',
  'base/sp-secrets.h',
  'base/sp-wait-cause.h',
]
