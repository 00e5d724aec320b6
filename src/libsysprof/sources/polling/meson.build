libsysprof_sources += files(
  'sp-event-writer.c',
  'sp-poller.c',
  'sp-target-finder.c',
  'sp-target-process.c',
  'sp-target-thread.c',
)
