libsysprof_ui_deps += dependency('gtksourceview-5', version: '>= 5.4')

libsysprof_ui_sources += files(
  'sp-bus-page.c',
  'sp-code-view.c',
  'sp-code.c',
  'sp-compare-page.c',
  'sp-cost-gutter.c',
  'sp-counters-page.c',
  'sp-files-page.c',
  'sp-list-page.c',
  'sp-listing.c',
  'sp-logs-page.c',
  'sp-marks-page.c',
  'sp-parts.c',
  'sp-process-tree-page.c',
  'sp-processes-page.c',
  'sp-source-page.c',
  'sp-summary-cards.c',
  'sp-summary-page.c',
  'sp-summary.c',
  'sp-time-chart.c',
)
