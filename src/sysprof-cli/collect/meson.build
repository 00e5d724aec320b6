cli_sources += files(
  'sp-cli-collect-config.c',
  'sp-cli-collect-report.c',
  'sp-cli-collect-run.c',
  'sp-cli-collect.c',
  'sp-cli-window-filters.c',
  'sp-cli-collector.c',
  'sp-cli-control.c',
  'sp-cli-settings-file.c',
)
