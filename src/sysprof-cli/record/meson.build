cli_sources += files(
  'sp-cli-flight.c',
  'sp-cli-process.c',
  'sp-cli-record.c',
  'sp-cli-runs.c',
  'sp-cli-serve.c',
  'sp-cli-status-line.c',
)
