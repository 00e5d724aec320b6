libsysprof_sources += files(
  'sp-argument-reader.c',
  'sp-cgroup.c',
  'sp-child.c',
  'sp-cpu-account.c',
  'sp-frame-pipe.c',
  'sp-local-profiler.c',
  'sp-module-opener.c',
  'sp-process-info.c',
  'sp-process-tree.c',
  'sp-profiler.c',
  'sp-recording.c',
  'sp-run.c',
  'sp-source.c',
  'sp-spawnable.c',
  'sp-survivors.c',
  'sp-time-slice.c',
  'sp-timer.c',
  'sp-tracker.c',
)

libsysprof_public_headers += [
  'record/sp-local-profiler.h',
  'record/sp-process-info.h',
  'record/sp-profiler.h',
  'record/sp-source.h',
  'record/sp-spawnable.h',
]

