executable('bench-marks', 'marks.c', dependencies: libsysprof_capture_dep)
executable('bench-peer-marks', 'marks.c',
  c_args: '-DPEER',
  dependencies: [dependency('sysprof-capture-4'), threads_dep],
)
executable('time-ranges', 'time-ranges.c', dependencies: libsysprof_dep)
