libsysprof_sources += files(
  'sp-call-chart.c',
  'sp-call-tree.c',
  'sp-callgraph-functions.c',
  'sp-callgraph-stacks.c',
  'sp-callgraph.c',
  'sp-commands.c',
  'sp-filter.c',
  'sp-foreign-code.c',
  'sp-lanes.c',
  'sp-mark-statistics.c',
  'sp-own-code.c',
  'sp-paths.c',
  'sp-query.c',
  'sp-selection.c',
  'sp-short-name.c',
)

libsysprof_public_headers += [
  'analysis/sp-call-chart.h',
  'analysis/sp-call-tree.h',
  'analysis/sp-callgraph.h',
  'analysis/sp-commands.h',
  'analysis/sp-lanes.h',
  'analysis/sp-mark-statistics.h',
  'analysis/sp-own-code.h',
  'analysis/sp-query.h',
  'analysis/sp-short-name.h',
]
