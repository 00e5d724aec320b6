libsysprof_sources += files(
  'sp-page-homes.c',
  'sp-page-moves.c',
  'sp-page-owners.c',
  'sp-page-reader.c',
  'sp-page-scan.c',
  'sp-page-shares.c',
  'sp-resident-writer.c',
  'sp-resident.c',
)
