libsysprof_sources += files(
  'sp-capture-follower.c',
  'sp-flight-recorder.c',
  'sp-processing.c',
  'sp-recent-frames.c',
  'sp-scheduler-jobs.c',
  'sp-scheduler.c',
  'sp-store-writer.c',
  'sp-summary.c',
)

libsysprof_public_headers += [
  'collect/sp-capture-follower.h',
  'collect/sp-flight-recorder.h',
  'collect/sp-scheduler.h',
  'collect/sp-summary.h',
]
