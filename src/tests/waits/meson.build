tests += {
  'name': 'waits',
  'suite': 'waits',
  'parallel': false,
}

tests += {'name': 'causes', 'suite': 'waits', 'parallel': false}

foreach name : ['wait-graph', 'verdict']
  tests += {
    'name': name,
    'suite': 'waits',
    'sources': files('test-' + name + '.c', 'scenario.c'),
    'deps': test_document_dep,
  }
endforeach
