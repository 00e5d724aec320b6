test_formats_dep = declare_dependency(
  dependencies: [libsysprof_internal_dep, test_document_dep],
  link_with: static_library('sp-test-formats', 'sp-test-browser.c', 'sp-test-formats.c',
    dependencies: [libsysprof_internal_dep, test_support_dep],
  ),
)

foreach name : ['browser', 'folded', 'import', 'output-file', 'pprof', 'traces']
  tests += {'name': name, 'suite': 'formats', 'deps': test_formats_dep, 'timeout': 300}
endforeach

foreach name : ['export-command', 'firefox', 'page', 'profilers']
  tests += {'name': name, 'suite': 'formats', 'deps': test_formats_dep, 'depends': sysprof_cli, 'timeout': 300}
endforeach
