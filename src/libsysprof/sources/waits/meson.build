libsysprof_sources += files(
  'sp-descriptors.c',
  'sp-i386-calls.c',
  'sp-observer.c',
  'sp-open-file.c',
  'sp-socket-peer.c',
  'sp-thread-copy.c',
  'sp-wait-reader.c',
  'sp-wait-tracker.c',
  'sp-wait-writer.c',
)
