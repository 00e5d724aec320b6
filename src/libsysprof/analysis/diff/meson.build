libsysprof_sources += files(
  'sp-diff-explain.c',
  'sp-diff-gate.c',
  'sp-diff-judge.c',
  'sp-diff-runs.c',
  'sp-diff-weigh.c',
  'sp-diff.c',
  'sp-function-matcher.c',
  'sp-intervals.c',
  'sp-observations.c',
  'sp-yardstick.c',
)

libsysprof_public_headers += ['analysis/diff/sp-diff-gate.h', 'analysis/diff/sp-diff.h']
