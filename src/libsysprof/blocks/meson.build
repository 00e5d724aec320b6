libsysprof_sources += files(
  'sp-block-buffer.c',
  'sp-block-copy.c',
  'sp-block-encoder.c',
  'sp-block-iter.c',
  'sp-block-kinds.c',
  'sp-names-framing.c',
  'sp-run-frame.c',
)
