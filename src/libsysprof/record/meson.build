libsysprof_sources += files(
  'sp-frame-pipe.c',
  'sp-process-info.c',
  'sp-recording.c',
  'sp-source.c',
  'sp-time-slice.c',
  'sp-timer.c',
  'profiler/sp-local-profiler.c',
  'profiler/sp-profiler.c',
  'profiler/sp-session.c',
  'spawn/sp-cgroup.c',
  'spawn/sp-child.c',
  'spawn/sp-leader.c',
  'spawn/sp-process-tree.c',
  'spawn/sp-spawnable.c',
  'spawn/sp-survivors.c',
  'tracking/sp-argument-reader.c',
  'tracking/sp-copied-code.c',
  'tracking/sp-cpu-account.c',
  'tracking/sp-module-opener.c',
  'tracking/sp-tracker.c',
)

libsysprof_public_headers += [
  'record/sp-local-profiler.h',
  'record/sp-process-info.h',
  'record/sp-profiler.h',
  'record/sp-source.h',
  'record/sp-spawnable.h',
]

