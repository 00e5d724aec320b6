libsysprof_sources += files(
  'sp-call-tally.c',
  'sp-heap-lanes.c',
  'sp-heap-peak.c',
  'sp-heap-tally.c',
  'sp-live-blocks.c',
  'sp-mapped-pieces.c',
  'sp-tally.c',
)
