cli_sources = files(
  'commands/sp-cli-annotate.c',
  'commands/sp-cli-dump.c',
  'commands/sp-cli-export.c',
  'commands/sp-cli-info.c',
  'commands/sp-cli-report-commands.c',
  'commands/sp-cli-report-lines.c',
  'commands/sp-cli-report-lists.c',
  'commands/sp-cli-report-locks.c',
  'commands/sp-cli-report-tree.c',
  'commands/sp-cli-report.c',
  'commands/sp-cli-rewrite.c',
  'output/sp-cli-json.c',
  'output/sp-cli-message.c',
  'output/sp-cli-number.c',
  'output/sp-cli-summary.c',
  'output/sp-cli-table.c',
  'output/sp-cli-text.c',
  'output/sp-cli-verdict.c',
  'sp-cli-files.c',
  'sp-cli-main.c',
  'sp-cli-options.c',
  'sp-cli-query.c',
  'sp-cli-units.c',
)

cli_deps = [cli_common_dep, libsysprof_dep, m_dep, output_common_dep]

subdir('record')
subdir('compare')
subdir('upstream')
subdir('collect')
subdir('fleet')

sysprof_cli = executable('sysprof-cli', cli_sources,
  c_pch: '../pch/sp-gio.h',
  dependencies: cli_deps,
  install: true,
  install_rpath: program_rpath,
)
