foreach name : ['merge', 'syscap-export']
  tests += {
    'name': name,
    'suite': 'syscap',
    'sources': files('test-' + name + '.c') + made_capture_sources,
    'deps': test_document_dep,
  }
endforeach
tests += {'name': 'older-secrets', 'suite': 'syscap', 'depends': sysprof_cli}
