libsysprof_sources += files(
  'sp-page-owners.c',
  'sp-page-reader.c',
  'sp-page-scan.c',
  'sp-resident-writer.c',
  'sp-resident.c',
)
