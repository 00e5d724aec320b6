foreach name : ['cli-annotate', 'cli-build', 'cli-commands', 'cli-compare', 'cli-diff', 'cli-mine',
                'cli-report', 'cli-terminal']
  tests += {
    'name': name,
    'suite': 'cli',
    'sources': files('test-' + name + '.c', 'cli-fixture.c'),
    'depends': sysprof_cli,
  }
endforeach

tests += {
  'name': 'cli-output',
  'suite': 'cli',
  'deps': declare_dependency(
    dependencies: [cli_common_dep, libsysprof_dep, output_common_dep],
    include_directories: include_directories('../../sysprof-cli'),
    sources: files(
      '../../sysprof-cli/output/sp-cli-json.c',
      '../../sysprof-cli/output/sp-cli-message.c',
      '../../sysprof-cli/output/sp-cli-number.c',
      '../../sysprof-cli/output/sp-cli-summary.c',
      '../../sysprof-cli/output/sp-cli-table.c',
      '../../sysprof-cli/output/sp-cli-text.c',
      '../../sysprof-cli/output/sp-cli-verdict.c',
    ),
  ),
}

tests += {'name': 'remote', 'suite': 'cli', 'depends': sysprof_cli}
tests += {'name': 'pause', 'suite': 'cli', 'depends': sysprof_cli}
