cli_sources += files(
  'sp-cli-compare.c',
  'sp-cli-comparison-html.c',
  'sp-cli-comparison-json.c',
  'sp-cli-comparison-markdown.c',
  'sp-cli-comparison-text.c',
  'sp-cli-comparison.c',
  'sp-cli-diff.c',
  'sp-cli-runner.c',
  'sp-cli-wording.c',
)
