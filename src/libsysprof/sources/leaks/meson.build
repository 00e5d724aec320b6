libsysprof_sources += files(
  'sp-address-space.c',
  'sp-allocation-list.c',
  'sp-allocation-table.c',
  'sp-leak-finder.c',
  'sp-search-allocators.c',
  'sp-search-glibc.c',
  'sp-search-stacks.c',
  'sp-search.c',
)
