libsysprof_sources += files(
  'sp-capture-copy.c',
  'sp-capture-tools.c',
  'sp-code-layout.c',
  'sp-masked-copy.c',
  'sp-row-writer.c',
  'sp-scratch-capture.c',
  'sp-syscap-export.c',
  'sp-thread-writer.c',
)

libsysprof_public_headers += ['formats/syscap/sp-capture-tools.h']
