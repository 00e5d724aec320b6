libsysprof_sources += files(
  'sp-annotation-code.c',
  'sp-annotation-costs.c',
  'sp-annotation-sources.c',
  'sp-annotation.c',
  'sp-disassembler.c',
  'sp-hot-sources.c',
  'sp-line-costs.c',
  'sp-source-text.c',
)

libsysprof_public_headers += [
  'analysis/annotate/sp-annotation.h',
  'analysis/annotate/sp-line-costs.h',
]
