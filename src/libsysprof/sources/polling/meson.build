libsysprof_sources += files(
  'sp-note-writer.c',
  'sp-poller.c',
  'sp-target-finder.c',
  'sp-target-process.c',
  'sp-target-thread.c',
)
